// Requests to the server. A refused token is asked for again and the request repeated.

import { $ } from "./dom.js";

let asking = null;

function askForToken(refused) {
  const dialog = $("#token-dialog");
  asking ??= new Promise((resolve, reject) => {
    $("#token-note").textContent = refused ? "That token was refused." : "It is kept until this tab closes.";
    dialog.returnValue = "";
    dialog.onclose = () => {
      const token = $("#token").value.trim();
      $("#token").value = "";
      asking = null;
      if (dialog.returnValue !== "go") return reject(new Error("The server needs its access token."));
      sessionStorage.setItem("token", token);
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}

async function request(path, options = {}) {
  for (;;) {
    const token = sessionStorage.getItem("token");
    const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
    const response = await fetch(path, { ...options, headers, cache: "no-store" }).catch(() => {
      throw new Error("The server did not answer. What you typed is still here: try again.");
    });
    if (response.ok) return response;
    if (response.status !== 401) {
      const problem = await response.json().catch(() => ({}));
      throw new Error(`The server refused (${response.status}): ${problem.detail ?? response.statusText}`);
    }
    if (token === sessionStorage.getItem("token")) await askForToken(Boolean(token));
  }
}

const json = async (path, options) => (await request(path, options)).json();
const picture = async (path, options) => createImageBitmap(await (await request(path, options)).blob());

function upload(images) {
  const body = new FormData();
  // A file's name often holds the patient's, and the server has no use for it.
  for (const image of images) body.append("image", image, "image");
  return { method: "POST", body };
}

export function correct(images, draft, context) {
  const options = upload(images);
  // As a plain field its line ends would be rewritten, and the spans would no longer fit.
  options.body.append("report", new Blob([draft]), "report.txt");
  options.body.append("context", JSON.stringify(context));
  return json("v1/correct", options);
}

export const info = () => json("v1/info");
export const asset = async (name) => (await request(`assets/${name}`)).blob();
export const preview = (image) => picture("v1/preview", upload([image]));
export const worklist = (query) => json(`v1/studies?${new URLSearchParams(query)}`);
export const study = (id) => json(`v1/studies/${id}`);
export const film = (id) => picture(`v1/studies/${id}/film`);
export const monitoring = (days) => json(`v1/monitoring?days=${days}`);
export const review = (id, body) =>
  request(`v1/studies/${id}/reviews`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
