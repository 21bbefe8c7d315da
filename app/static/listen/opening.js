// The steps before the first trial.

import { $, fill, setEnabled, settings, show, submitted, words } from "./page.js";
import { player } from "./player.js";

const INTERVAL_S = 1;
const INTERVAL_EVERY_S = 1.5;

export const askConsent = async () => (await submitted(show("consent"))) === "agree";

export async function askAboutListener() {
  const screen = show("about");
  await submitted(screen);
  const given = [...new FormData(screen.querySelector("form"))];
  const answers = given
    .filter(([name]) => name.startsWith("answers."))
    .map(([name, text]) => [name.replace("answers.", ""), text.replace(/[\x00-\x1f\x7f]/g, " ")]);
  const { age, sex } = Object.fromEntries(given);
  return { age: age ? Number(age) : null, sex, answers: Object.fromEntries(answers) };
}

export async function setVolume(nextUrl) {
  const screen = show("volume");
  // A sound that will not play must not trap anyone here: the trials have a way to report it.
  const onChange = () => setEnabled(screen.querySelector("form button"), player.plays > 0 || !!player.problem);
  player.load(screen, `${settings.root}/s/${encodeURIComponent(settings.study)}/volume.flac`, { nextUrl, onChange });
  await submitted(screen);
  player.stop();
}

/** The interval chosen in each round, which only the server can mark, or null if one would not play. */
export async function checkHeadphones({ attempt, audio_urls: urls }) {
  const screen = show("headphones");
  const buttons = [...screen.querySelectorAll("form button")];
  const onChange = () => {
    const atS = player.positionS;
    buttons.forEach((button, index) => {
      const intoS = atS - index * INTERVAL_EVERY_S;
      button.classList.toggle("sounding", atS !== null && intoS >= 0 && intoS < INTERVAL_S);
      setEnabled(button, player.hasEnded);
    });
  };
  $("second-attempt").hidden = attempt === 1;
  const choices = [];
  for (const [round, url] of urls.entries()) {
    $("round").textContent = fill(words.headphones.round, { number: round + 1, total: urls.length });
    const choice = await new Promise((resolve) => {
      player.load(screen, url, { nextUrl: urls[round + 1], onChange, onReport: () => resolve(null) });
      submitted(screen).then(resolve);
    });
    player.stop();
    if (choice === null) return null;
    choices.push(Number(choice));
  }
  return choices;
}
