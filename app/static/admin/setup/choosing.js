// Gather the files that are picked or dropped, each under its path.

/** Calls `onChange` with a Map from path to File, which grows until the form is reset. */
export function gatherFiles(form, onChange) {
  const zone = form.querySelector(".dropzone");
  const takesMany = zone.querySelector("[multiple]") !== null;
  let chosen = new Map();

  function add(pairs) {
    const visible = pairs.filter(([path]) => !/(^|\/)\./.test(path));
    chosen = new Map(takesMany ? [...chosen, ...visible] : visible.slice(0, 1));
    onChange(chosen);
  }

  zone.addEventListener("change", ({ target }) => {
    add([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
    target.value = ""; // or choosing the same file again, once corrected, would go unnoticed
  });
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
    add(await filesIn(entries.filter(Boolean)));
  });
  form.addEventListener("reset", () => onChange((chosen = new Map())));
}

async function filesIn(entries) {
  const found = await Promise.all(
    entries.map(async (entry) =>
      entry.isDirectory
        ? filesIn(await childrenOf(entry.createReader()))
        : [[entry.fullPath.slice(1), await new Promise((ok, fail) => entry.file(ok, fail))]],
    ),
  );
  return found.flat();
}

/** A reader gives at most 100 entries at a time. */
async function childrenOf(reader) {
  const batch = await new Promise((ok, fail) => reader.readEntries(ok, fail));
  return batch.length ? [...batch, ...(await childrenOf(reader))] : [];
}
