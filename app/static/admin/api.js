// Talk to the JSON API as the signed-in user.

/** The sub-path that every address starts with: "" or, say, "/age". */
export const root = document.body.dataset.root;

export const csrfHeader = {
  "X-CSRF-Token": document.querySelector("meta[name=csrf-token]").content,
};

/** The answer's JSON, for a path such as "/api/admin/studies". A refusal throws its message. */
export async function api(path, { method = "GET", json } = {}) {
  const response = await fetch(root + path, {
    method,
    headers: { ...csrfHeader, "Content-Type": "application/json" },
    body: JSON.stringify(json),
  });
  return parseAnswer(response.status, await response.text());
}

export function parseAnswer(status, text) {
  if (status < 300) return text ? JSON.parse(text) : null;
  throw Object.assign(new Error(refusalMessage(status, text)), { status });
}

function refusalMessage(status, text) {
  if (status === 401) return "You have been signed out. Reload the page to sign in again.";
  if (text.startsWith("{")) {
    const { detail } = JSON.parse(text);
    return Array.isArray(detail) ? detail.map((fault) => fault.msg).join("\n") : detail;
  }
  // Not JSON, so it is a reverse proxy that speaks.
  if (status === 413) return "The proxy in front of voxage refuses a request of this size.";
  return `The server did not answer properly (${status}). Please try again.`;
}
