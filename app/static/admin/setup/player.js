// Play one clip at a time. It is fetched whole, since it is encoded afresh for each request.

const audio = new Audio();
let playing = null;

audio.addEventListener("ended", stop);
audio.addEventListener("timeupdate", () => {
  playing?.style.setProperty("--played", audio.currentTime / audio.duration || 0);
});

export function playOnClick(button) {
  button.addEventListener("click", () => {
    const wasPlaying = button === playing;
    stop();
    if (!wasPlaying) play(button).catch((error) => fail(button, error));
  });
}

async function play(button) {
  playing = button;
  button.ariaPressed = "true";
  const response = await fetch(button.dataset.play);
  if (!response.ok) throw new Error((await response.json()).detail);
  const sound = await response.blob();
  if (playing !== button) return;
  URL.revokeObjectURL(audio.src);
  audio.src = URL.createObjectURL(sound);
  await audio.play();
}

function stop() {
  audio.pause();
  playing?.setAttribute("aria-pressed", "false");
  playing?.style.removeProperty("--played");
  playing = null;
}

function fail(button, error) {
  if (playing !== button) return; // it was stopped before it began
  stop();
  alert(`The clip cannot be played. ${error.message}`);
}
