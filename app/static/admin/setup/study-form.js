// When another preset or language is chosen, let the server fill in the settings that follow from it.

export function refreshOnChoice(form) {
  let latest = 0;
  form.addEventListener("change", async ({ target }) => {
    if (!["preset", "text.language"].includes(target.name)) return;
    const [turn, sent] = [++latest, new FormData(form)];
    const body = new URLSearchParams([...sent, ["intent", "fields"]]);
    const html = await (await fetch(location.href, { method: "POST", body })).text();
    const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("[data-settings]");
    if (fresh && turn === latest) copyValues(fresh, form, sent);
  });
}

/** Change values in place, so that focus and open sections stay, as does anything typed since. */
function copyValues(fresh, form, sent) {
  const now = new FormData(form);
  for (const control of fresh.querySelectorAll("[name]")) {
    if (now.get(control.name) !== sent.get(control.name)) continue;
    const property = control.type === "checkbox" ? "checked" : "value";
    form.elements[control.name][property] = control[property];
  }
}
