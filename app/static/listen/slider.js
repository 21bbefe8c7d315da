// An age slider that has no value, and shows no thumb, until the listener gives it one.
// It is a native range input, which is what screen readers on phones know how to adjust.

import { $, fill, words } from "./page.js";

const input = $("slider");
const [min, max] = [Number(input.min), Number(input.max)];
const MOVING_KEYS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };
let typed = "";
let valueBeforeTouch = null;

export const slider = {
  value: null,
  onChange() {},

  set(age) {
    typed = "";
    slider.value = age === null ? null : Math.min(Math.max(Math.round(age), min), max);
    input.value = slider.value ?? Math.round((min + max) / 2);
    input.setAttribute("aria-valuetext", age === null ? words.trial.no_value : fill(words.trial.value, { age: slider.value }));
    $("scale").classList.toggle("is-set", age !== null);
    $("number").textContent = slider.value ?? "";
    slider.onChange();
  },

  /** Take arrows, digits and Backspace, wherever the focus is. True if the key was one of them. */
  takeKey(key) {
    if (key in MOVING_KEYS) slider.set(Number(input.value) + (slider.value === null ? 0 : MOVING_KEYS[key]));
    else if (/^\d$/.test(key)) type(typed + key <= max ? typed + key : key);
    else if (key === "Backspace") type((typed || String(slider.value ?? "")).slice(0, -1));
    else return false;
    input.focus();
    return true;
  },
};

function type(digits) {
  // Half an age, such as the 4 of 42, must not leave an earlier value standing.
  slider.set(digits && digits >= min && digits <= max ? Number(digits) : null);
  typed = digits;
}

function step(years, { detail: isByPointer }) {
  slider.set(slider.value + years);
  if (isByPointer) input.focus(); // or Enter would press the button again
}

// Browsers send no event for a touch on the hidden thumb, and iOS sends none for one beside it.
function follow(event) {
  const { left, width } = input.getBoundingClientRect();
  const thumb = parseFloat(getComputedStyle(input).getPropertyValue("--thumb"));
  slider.set(min + ((event.clientX - left - thumb / 2) / (width - thumb)) * (max - min));
}

input.onpointerdown = (event) => {
  valueBeforeTouch = slider.value;
  if (event.button === 0) follow(event);
};
input.onpointermove = (event) => event.buttons === 1 && slider.value !== null && follow(event);
input.onpointercancel = () => slider.set(valueBeforeTouch); // The finger was scrolling the page.
input.oninput = () => slider.set(Number(input.value));
$("younger").onclick = (event) => step(-1, event);
$("older").onclick = (event) => step(1, event);
