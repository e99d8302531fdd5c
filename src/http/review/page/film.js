// The film: zoom, pan, window and boxes.

import { $, h } from "./dom.js";

const viewport = $("#viewport");
const stage = $("#stage");
const canvas = $("#stage canvas");
const ZOOM_STEP = 1.25;
const ZOOM_MAX = 12;
const PAN_STEP_PX = 40;

/** `x` and `y` are the point of the film, in fractions, at the middle of the viewport. */
const view = { zoom: 1, x: 0.5, y: 0.5 };
let shown = null;

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const pressed = (id) => $(id).ariaPressed === "true";

function size() {
  const fit = Math.min(viewport.clientWidth / canvas.width, viewport.clientHeight / canvas.height);
  return [canvas.width * fit * view.zoom, canvas.height * fit * view.zoom];
}

function draw() {
  const [width, height] = size();
  const slack = (room, length) => Math.max(0, 0.5 - room / length / 2) || 0;
  const [across, down] = [slack(viewport.clientWidth, width), slack(viewport.clientHeight, height)];
  view.x = clamp(view.x, 0.5 - across, 0.5 + across);
  view.y = clamp(view.y, 0.5 - down, 0.5 + down);
  Object.assign(stage.style, {
    width: `${width}px`,
    height: `${height}px`,
    left: `${viewport.clientWidth / 2 - view.x * width}px`,
    top: `${viewport.clientHeight / 2 - view.y * height}px`,
  });
  // Together these map the grey `level` to mid-grey, with a slope of 1 / `span`.
  const [level, span] = [$("#level").value / 100, $("#width").value / 100];
  const invert = Number(pressed("#invert"));
  const [low, high] = level > 0.5 ? [level, 0] : [1 - level, 1];
  canvas.style.filter =
    `invert(${high}) brightness(${0.5 / low}) contrast(${(2 * low) / span}) invert(${high ^ invert})`;
  $("#boxes").hidden = !pressed("#show-boxes");
  $("#zoom").textContent = `${view.zoom.toFixed(1)}×`;
}

function pan(right, down) {
  if (stage.hidden) return;
  const [width, height] = size();
  view.x -= right / width;
  view.y -= down / height;
  draw();
}

/** Keeps still the point that is `right` and `down` px from the middle. */
function zoom(factor, right = 0, down = 0) {
  const before = view.zoom;
  view.zoom = clamp(before * factor, 1, ZOOM_MAX);
  const growth = view.zoom / before - 1;
  pan(-right * growth, -down * growth);
}

function toggle(id) {
  $(id).ariaPressed = String(!pressed(id));
  draw();
}

function reset() {
  Object.assign(view, { zoom: 1, x: 0.5, y: 0.5 });
  for (const slider of [$("#level"), $("#width")]) slider.value = slider.defaultValue;
  $("#invert").ariaPressed = "false";
  draw();
}

/** Shows the bitmap that `film` promises, or `note` if there is none. The last film goes at once. */
export async function show(film, caption, note = "") {
  $("#film-caption").textContent = caption;
  if (film && film === shown) return;
  shown = film;
  stage.hidden = true;
  $("#film-note").textContent = film ? "Loading the film…" : note;
  const bitmap = await film?.catch((error) => error);
  if (!film || film !== shown) return;
  const failed = bitmap instanceof Error;
  $("#film-note").textContent = failed ? `The film cannot be shown. ${bitmap.message}` : "";
  if (failed) return;
  [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  stage.hidden = false;
  reset();
}

/** Draws `[{kind, label, box}]`, where `kind` is "report" or "model". */
export function mark(boxes) {
  const outline = ({ kind, label, box }) => {
    const [left, top, width, height] = box.map((fraction) => `${100 * fraction}%`);
    return h(`div.box.${kind}`, { style: { left, top, width, height } }, h("span", {}, label));
  };
  $("#boxes").replaceChildren(...boxes.map(outline));
}

export const keys = {
  "+": () => zoom(ZOOM_STEP),
  "=": () => zoom(ZOOM_STEP),
  "-": () => zoom(1 / ZOOM_STEP),
  0: reset,
  i: () => toggle("#invert"),
  b: () => toggle("#show-boxes"),
};

$("#zoom-in").onclick = keys["+"];
$("#zoom-out").onclick = keys["-"];
$("#invert").onclick = keys.i;
$("#show-boxes").onclick = keys.b;
$("#reset").onclick = reset;
$("#level").oninput = $("#width").oninput = draw;
new ResizeObserver(draw).observe(viewport);

viewport.onwheel = (event) => {
  event.preventDefault();
  const { left, top, width, height } = viewport.getBoundingClientRect();
  const factor = Math.exp(clamp(-event.deltaY, -100, 100) / 500);
  zoom(factor, event.clientX - left - width / 2, event.clientY - top - height / 2);
};
viewport.oncontextmenu = (event) => event.preventDefault();
viewport.onpointerdown = (down) => {
  const start = { level: Number($("#level").value), width: Number($("#width").value) };
  viewport.setPointerCapture(down.pointerId);
  viewport.onpointermove = (event) => {
    if (down.button === 0) return pan(event.movementX, event.movementY);
    $("#width").value = start.width + (event.clientX - down.clientX) / 4;
    $("#level").value = start.level + (event.clientY - down.clientY) / 6;
    draw();
  };
};
viewport.onlostpointercapture = () => (viewport.onpointermove = null);
viewport.onkeydown = (event) => {
  const step = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
  if (!step) return;
  event.preventDefault();
  pan(step[0] * PAN_STEP_PX, step[1] * PAN_STEP_PX);
};
