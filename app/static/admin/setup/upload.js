// Send a form's files in pieces, start the task that uses them, and go on to watch it.

import { api } from "../api.js";
import { gatherFiles } from "./choosing.js";
import { checkOrImport, fieldsOf } from "./preview.js";
import { pause, showProgress } from "./progress.js";

// Small enough for a proxy's default limit, and to repeat cheaply when the connection drops.
const PIECE_BYTES = 1_000_000;
const LANES = 4;
const TRIES = 6;

document.querySelectorAll("[data-preview]").forEach(checkOrImport);

export function uploadOnSubmit(form) {
  const [summary, problem] = ["[data-chosen]", "[role=alert]"].map((s) => form.querySelector(s));
  const prompt = summary.textContent;
  let chosen = new Map();

  gatherFiles(form, (files) => {
    chosen = files;
    summary.textContent = files.size ? describe(files) : prompt;
    form.querySelector(".dropzone").classList.toggle("filled", files.size > 0);
    form.querySelector("[type=reset]").hidden = !files.size;
    const name = form.elements.namedItem("name");
    if (name && !name.value && files.size) name.value = suggestName([...files.keys()]);
  });

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    problem.hidden = true;
    try {
      const task = await whileBusy(form, () => send(form, chosen));
      location.assign(`?task=${task.id}#${form.dataset.anchor}`);
    } catch (error) {
      Object.assign(problem, { textContent: error.message, hidden: false });
    }
  });
}

async function whileBusy(form, work) {
  const warnBeforeLeaving = (event) => event.preventDefault();
  const showBusy = (busy) => {
    form.querySelector("[type=submit]").disabled = form.querySelector(".dropzone").inert = busy;
    form.querySelector("[data-progress]").hidden = !busy;
  };
  showBusy(true);
  addEventListener("beforeunload", warnBeforeLeaving);
  try {
    return await work();
  } finally {
    showBusy(false);
    removeEventListener("beforeunload", warnBeforeLeaving);
  }
}

async function send(form, files) {
  const waiting = form.dataset.uploadId; // an earlier upload, which these files correct
  if (!files.size && !waiting) throw new Error("Choose what to upload first.");
  const json = { size_bytes: totalBytes(files), files: files.size };
  const upload = waiting || (await api("/api/admin/uploads", { method: "POST", json })).id;
  try {
    await sendFiles(upload, files, form.querySelector("[data-progress]"));
    return await api(form.dataset.upload, { method: "POST", json: { ...fieldsOf(form), upload } });
  } catch (error) {
    // If this fails too, the server clears the upload away by itself within a day.
    if (!waiting) api(`/api/admin/uploads/${upload}`, { method: "DELETE" }).catch(() => {});
    throw error;
  }
}

async function sendFiles(upload, files, box) {
  const [queue, total] = [[...files], totalBytes(files)];
  let [sent, failure] = [0, null];
  async function lane() {
    while (queue.length) {
      const [path, file] = queue.pop();
      for (let offset = 0; !failure && (offset === 0 || offset < file.size); offset += PIECE_BYTES) {
        const piece = file.slice(offset, offset + PIECE_BYTES);
        await sendPiece(upload, { path, offset, size: file.size }, piece).catch((error) => (failure ??= error));
        showProgress(box, "Uploading", megabytes((sent += piece.size)), megabytes(total), "MB");
      }
    }
  }
  showProgress(box, "Uploading", 0, megabytes(total), "MB");
  await Promise.all(Array.from({ length: LANES }, lane));
  if (failure) throw failure;
}

async function sendPiece(upload, place, piece) {
  const body = await piece.arrayBuffer().catch(() => {
    throw new Error(`${place.path} was changed or moved after you chose it. Choose it again.`);
  });
  const address = `/api/admin/uploads/${upload}/files?${new URLSearchParams(place)}`;
  for (let attempt = 1; ; attempt++) {
    try {
      return await api(address, { method: "PUT", body });
    } catch (error) {
      if (error.status < 500 || attempt === TRIES) throw error;
      await pause(2 ** attempt * 250);
    }
  }
}

const totalBytes = (files) => [...files.values()].reduce((sum, file) => sum + file.size, 0);
const megabytes = (bytes) => Math.ceil(bytes / 100_000) / 10;

function describe(files) {
  const [first] = files.keys();
  const what = files.size === 1 ? first : `${files.size.toLocaleString("en")} files`;
  return `${what} · ${megabytes(totalBytes(files)).toLocaleString("en")} MB`;
}

/** From the zip, folder or only file. Among loose recordings, none speaks for the rest. */
function suggestName(paths) {
  const telling = paths.length === 1 ? paths[0] : paths.find((path) => /\/|\.zip$/i.test(path));
  const stem = (telling ?? "recordings").split("/")[0].replace(/\.\w+$/, "");
  const words = stem.normalize().toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.join("-").slice(0, 64);
}
