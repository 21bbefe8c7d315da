// Sort and filter the tables marked `data-arrange`. The choice outlives live updates, because it
// is applied to each fresh copy before that is shown.

const choices = new Map();
const collator = new Intl.Collator(undefined, { numeric: true });

export function arrangeTables(root) {
  for (const table of root.querySelectorAll("table[data-arrange]")) {
    const { column, descending, words } = choices.get(table.id) ?? {};
    const rows = [...table.tBodies[0].rows];
    if (words !== undefined) {
      for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(words);
    }
    if (column === undefined) continue;
    const keys = new Map(rows.map((row) => [row, row.cells[column].textContent.trim()]));
    rows.sort((a, b) => compare(keys.get(a), keys.get(b), descending ? -1 : 1));
    table.tBodies[0].append(...rows);
    for (const header of table.tHead.rows[0].cells) header.removeAttribute("aria-sort");
    table.tHead.rows[0].cells[column].ariaSort = descending ? "descending" : "ascending";
  }
}

function compare(a, b, direction) {
  const [aBlank, bBlank] = [a, b].map((text) => text === "" || text === "–");
  if (aBlank || bBlank) return aBlank - bBlank;
  const [x, y] = [a, b].map((text) => Number(text.replace("−", "-").replaceAll(",", "")));
  return direction * (Number.isNaN(x - y) ? collator.compare(a, b) : x - y);
}

function choose(id, change) {
  choices.set(id, { ...choices.get(id), ...change });
  arrangeTables(document);
}

document.addEventListener("click", ({ target }) => {
  const header = target.closest("table[data-arrange] thead button")?.closest("th");
  if (!header) return;
  const descending = header.ariaSort === "ascending";
  choose(header.closest("table").id, { column: header.cellIndex, descending });
});

document.addEventListener("input", ({ target }) => {
  if (target.dataset.filters) choose(target.dataset.filters, { words: target.value.toLowerCase() });
});
