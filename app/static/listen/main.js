// The listener's path, from consent to thanks. The server decides what comes next; this page keeps
// only the listener's token and, until the server has it, their last answer.

import { end, offerWithdrawal, showPersonalLink } from "./ending.js";
import { forget, Memory } from "./memory.js";
import { askAboutListener, askConsent, checkHeadphones, setVolume } from "./opening.js";
import { $, notify, settings, show, submitted, words } from "./page.js";
import { player } from "./player.js";
import { Refusal, Server, unless } from "./server.js";
import { runTrial } from "./trial.js";

const ids = platformIds();
const isFromProlific = Boolean(ids.participant_id);
const identity = new Memory(settings.root, settings.study, ids.participant_id ?? "");
let server;

async function main() {
  server = settings.preview ? new (await import("./preview.js")).Server() : new Server();
  try {
    server.token = identity.read().token ?? (await resume()) ?? (await enrol());
    if (!server.token) return;
    identity.write({ token: server.token, enrolment: null });
    notify("");
    followOtherTabs();
    await sit(new Memory(server.token));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.status === 401) startAfresh(); // They have withdrawn.
    else end(error.status === 403 ? "taken" : "closed", { isFromProlific });
  }
}

/** A tab that was left open, or comes back with the Back button, must not go on as somebody who has gone. */
function followOtherTabs() {
  addEventListener("storage", () => identity.read().token !== server.token && location.reload());
  addEventListener("pageshow", ({ persisted }) => persisted && identity.isStored && location.reload());
}

/** Placeholders that Prolific has not filled in, as when a researcher tries the link, are no ids. */
function platformIds() {
  const query = new URLSearchParams(settings.preview ? "" : location.search);
  const id = (name) => query.get(name)?.trim().match(/^\w[\w.@-]{0,127}$/)?.[0];
  return { participant_id: id("PROLIFIC_PID"), session_id: id("SESSION_ID"), platform_study_id: id("STUDY_ID") };
}

async function resume() {
  if (!isFromProlific || identity.read().enrolment) return null;
  return (await server.resume(ids).catch(unless(404)))?.token;
}

async function enrol() {
  if (!identity.read().enrolment) {
    if (!settings.isOpen) return end("closed", { isFromProlific });
    if (!(await askConsent())) return decline();
  }
  for (;;) {
    const about = identity.read().enrolment ?? (await askAboutListener());
    // Kept before it is sent, so that a lost reply, a reload or a second tab makes no second listener.
    const { token, enrolment } = identity.read();
    if (token) return token;
    const request = enrolment ?? { consent: true, ...about, ...ids, request_key: randomKey() };
    identity.write({ enrolment: request });
    try {
      return (await server.enrol(request)).token;
    } catch (error) {
      identity.write({ enrolment: null });
      unless(422)(error);
      notify(words.page.refused);
    }
  }
}

function decline() {
  const nextPerson = isFromProlific ? null : () => location.reload();
  end("declined", { code: isFromProlific && settings.noConsentCode, isFromProlific, nextPerson });
}

const randomKey = () => [...crypto.getRandomValues(new Uint32Array(6))].map((n) => n.toString(16).padStart(8, 0)).join("");

async function sit(memory) {
  const { unsent } = memory.read();
  let next = unsent ? await send(unsent, memory) : await server.sitting();
  if (!settings.preview) offerWithdrawal(server.token);
  $("not-you").hidden = isFromProlific || !!settings.preview;
  $("not-you").onclick = () => confirm(words.page.confirm_not_you) && startAfresh();

  if (next.headphones || (next.trial && !memory.read().isBriefed)) {
    await setVolume(next.headphones?.audio_urls[0] ?? next.trial.audio_url);
    while (next.headphones) {
      const choices = await checkHeadphones(next.headphones);
      next = await (choices ? server.headphones(next.headphones.attempt, choices) : server.reportHeadphones());
    }
    if (next.trial) {
      showPersonalLink($("instructions"));
      await submitted(show("instructions"));
      memory.write({ isBriefed: true });
    }
  }
  while (next.trial) next = await takeTrial(next.trial, memory);

  const mayRedirect = !memory.read().hasLeft; // Only once, so that they can come back for their link.
  memory.write({ hasLeft: true });
  end(next.outcome, { code: next.code, isFromProlific, mayRedirect, nextPerson: isFromProlific ? null : startAfresh });
}

async function takeTrial(trial, memory) {
  const hasMovedOn = async () => {
    const current = await server.peek();
    return current !== undefined && current?.id !== trial.id;
  };
  const answer = await runTrial(trial, memory, hasMovedOn);
  notify("");
  if (!answer) return server.sitting();
  const sending = send(answer, memory);
  player.cueNext();
  const next = await sending;
  if (next.trial && trial.practice && !next.trial.practice) await submitted(show("practice"));
  else if (next.trial && !trial.practice && trial.number % settings.breakEvery === 0) await submitted(show("break"));
  return next;
}

/** The answer stays on this device until the server has committed it, or refused it for good. */
async function send(answer, memory) {
  if (memory.read().unsent?.id !== answer.id) memory.write({ unsent: answer });
  $("not-you").disabled = true;
  let reply;
  try {
    reply = await server.answer(answer);
  } catch (error) {
    if (error.status === 401) throw error;
    notify(error.status === 409 ? words.page.answered_elsewhere : words.page.refused);
  }
  if (memory.read().unsent?.id === answer.id) memory.write({ unsent: null, meter: null });
  $("not-you").disabled = false;
  return reply?.trial ? reply : server.sitting();
}

function startAfresh() {
  forget(server.token);
  location.reload();
}

main();
