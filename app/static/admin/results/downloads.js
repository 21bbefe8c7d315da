// A report or an archive takes some seconds to make, so its button says that it is under way.

import { parseAnswer } from "../api.js";

const problem = document.getElementById("download-problem");

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[download].button");
  if (!link) return;
  event.preventDefault();
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  problem.hidden = true;
  try {
    await download(link.href);
  } catch (error) {
    Object.assign(problem, { hidden: false, textContent: error.message }).scrollIntoView();
  }
  link.ariaBusy = null;
});

async function download(url) {
  const response = await fetch(url);
  if (!response.ok) parseAnswer(response.status, await response.text());
  const saver = document.createElement("a");
  saver.download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  saver.href = URL.createObjectURL(await response.blob());
  saver.click();
  setTimeout(() => URL.revokeObjectURL(saver.href), 60_000);
}
