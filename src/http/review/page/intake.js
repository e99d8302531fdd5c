// A new study: its images, draft and context.

import * as api from "./api.js";
import { $, complain, guarded } from "./dom.js";
import * as film from "./film.js";
import { SAMPLE_ACCESSION, Study } from "./study.js";

const form = $("#intake");
/** The first image's bitmap, as a promise. */
let preview = null;
let busy = false;

export function show() {
  if (form.hidden) return;
  const names = [...$("#images").files].map((file) => file.name).join(" · ");
  film.show(preview, names, "Drop an image here, or click to choose one");
  film.mark([]);
}

function imagesChanged() {
  const [first] = $("#images").files;
  preview = first ? api.preview(first) : null;
  preview?.catch(() => {});
  show();
}

function context() {
  const given = [...new FormData(form)].map(([name, value]) => [name, value.trim()]);
  const { age, prior_report, surgical_admission, ...texts } = Object.fromEntries(given.filter(([, value]) => value));
  return {
    ...texts,
    ...(age && { age: Number(age) }),
    prior_reports: prior_report ? [prior_report] : [],
    surgical_admission: Boolean(surgical_admission),
  };
}

/** Gives the checked study, or nothing if one is under way. */
async function check(images, text, context, first) {
  if (busy) return null;
  // The server drops a byte-order mark before it counts characters.
  const draft = text.replace(/^\uFEFF+/, "");
  busy = true;
  $("#intake-status").textContent = "Checking…";
  complain();
  try {
    const result = await api.correct(images, draft, context);
    const fresh = () => api.preview(images[result.image.index]);
    const loadFilm = () => (first && result.image.index === 0 ? first.catch(fresh) : fresh());
    return new Study({ id: result.journal_id, draft, context, result }, loadFilm);
  } finally {
    busy = false;
    $("#intake-status").textContent = "";
  }
}

/** Wires the form; `open` is given each checked study. */
export function start(open) {
  const entered = () => JSON.stringify([$("#draft").value, context()]);
  form.onsubmit = guarded(async (event) => {
    event.preventDefault();
    const [sent, first] = [entered(), preview];
    const study = await check([...$("#images").files], $("#draft").value, context(), first);
    if (!study) return;
    // An image left behind could be checked against the next patient's draft.
    if (sent === entered() && first === preview) {
      form.reset();
      preview = null;
    }
    open(study);
  });
  $("#sample").onclick = guarded(async () => {
    const [image, draft] = await Promise.all([api.asset("sample.png"), api.asset("sample.txt")]);
    const study = await check([image], await draft.text(), { accession: SAMPLE_ACCESSION });
    if (study) open(study);
  });
  $("#images").onchange = imagesChanged;
  $("#viewport").onclick = () => !form.hidden && !preview && $("#images").click();

  const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
  document.ondragover = (event) => {
    if (carriesFiles(event)) event.preventDefault();
  };
  document.ondrop = (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    $("#images").files = event.dataTransfer.files;
    location.hash = "#new";
    imagesChanged();
  };
}

export const hasText = () => $("#draft").value.trim() !== "";
export const keys = { ...film.keys, submit: () => form.requestSubmit() };
