// The review page's choices, and their download. Labels go into the page only as text.
const settings = JSON.parse(document.getElementById("settings").textContent), images = settings.images;
const cards = [...document.querySelectorAll("article")], download = document.getElementById("download");
const boxes = cards.map(card => card.querySelector("input"));
const formula = new RegExp(`^(?:${settings.formula})`, "s"), number = new RegExp(`^(?:${settings.number})$`);
// For each image: its chosen label, "" if it is to be removed, or null if it is undecided.
const chosen = images.map(() => null);
// For each image: whether an earlier download changed it. A later one must then say so if the change is taken back.
const sent = images.map(() => false);
// The chosen labels that the model lacks, in the order in which they were made, so that their numbers stay put.
let newClasses = [];

function withStorage(action) {
  try { action(localStorage); } catch { document.getElementById("unsaved").hidden = false; }
}

function restore() {
  withStorage(storage => {
    newClasses = JSON.parse(storage.getItem(`${settings.key} classes`)) ?? [];
    images.forEach((image, index) => {
      chosen[index] = storage.getItem(image.key);
      sent[index] = storage.getItem(`${image.key} sent`) !== null;
    });
  });
  newClasses = newClassesInUse();
  offerNewClasses();
  count();
}

function choose(index, label) {
  const key = images[index].key, before = JSON.stringify(newClasses);
  chosen[index] = label;
  newClasses = newClassesInUse();
  withStorage(storage => {
    if (label === null) storage.removeItem(key); else storage.setItem(key, label);
    storage.setItem(`${settings.key} classes`, JSON.stringify(newClasses));
  });
  if (JSON.stringify(newClasses) === before) show(index); else offerNewClasses();
  type(index, "");
}

function newClassesInUse() {
  const used = chosen.filter(label => label && !settings.classes.includes(label));
  return [...new Set([...newClasses.filter(label => used.includes(label)), ...used])];
}

function offered(index) {
  return [...images[index].choices, ...newClasses];
}

function offerNewClasses() {
  const options = [...settings.classes, ...newClasses].map(label => new Option("", label));
  document.getElementById("classes").replaceChildren(...options);
  cards.forEach((card, index) => {
    card.querySelectorAll(".new").forEach(button => button.remove());
    newClasses.forEach((label, n) => {
      const button = document.getElementById("new").content.cloneNode(true), key = images[index].choices.length + n + 1;
      Object.assign(button.querySelector("kbd"), {textContent: key, hidden: key > 9});
      button.querySelector("bdi").textContent = label;
      card.querySelector(".choices").append(button);
    });
    show(index);
  });
}

// Give the class that a typed text means, if there is one. Case and separators count only where they tell two apart.
function knownClass(text) {
  const folded = label => label.normalize().trim().toLowerCase().replace(/(?<=.)[-_\s]+(?=.)/g, " ");
  const known = [...settings.classes, ...newClasses], alike = known.filter(label => folded(label) === folded(text));
  return known.includes(text) ? text : alike.length === 1 ? alike[0] : null;
}

// Put text into a card's box. It is only a draft until it is chosen.
function type(index, text) {
  const hint = cards[index].querySelector(".draft"), known = knownClass(text.trim());
  if (boxes[index].value !== text) boxes[index].value = text;
  hint.hidden = !text.trim();
  hint.textContent = known === null ? "Enter makes this a new class." : `Enter chooses ${known}.`;
  count();
}

function isChange(index) {
  return chosen[index] !== null && chosen[index] !== images[index].label;
}

function isInFile(index) {
  return isChange(index) || (sent[index] && images[index].label !== "");
}

function show(index) {
  const card = cards[index], image = images[index], label = chosen[index], labels = offered(index);
  card.classList.toggle("decided", label !== null);
  card.classList.toggle("changed", isChange(index) && image.label !== "");
  card.classList.toggle("removed", label === "");
  card.querySelectorAll(".choice").forEach((button, n) => { button.ariaPressed = labels[n] === label; });
  card.querySelector(".remove")?.setAttribute("aria-pressed", label === "");
  card.querySelector("output").textContent =
    label === null ? (image.label ? `Labelled ${image.label}` : "No label yet")
    : label === "" ? "To be removed"
    : newClasses.includes(label) ? `Now ${label} (new class)`
    : isChange(index) ? `Now ${label}` : `Kept as ${label}`;
}

function count() {
  const decided = chosen.filter(label => label !== null).length, lines = images.filter((_, n) => isInFile(n)).length;
  const drafts = boxes.filter(box => box.value.trim() && box !== document.activeElement).length;
  document.getElementById("count").textContent = `Decided: ${decided} of ${images.length}. In the file: ${lines}.`
    + (newClasses.length ? ` New classes: ${newClasses.length}.` : "")
    + (drafts ? ` Typed but not entered: ${drafts}.` : "");
  download.disabled = !lines;
}

function quoted(text) {
  return `"${text.replaceAll('"', '""')}"`;
}

download.onclick = event => {
  if (event.detail > 1) return;
  const lines = [settings.header], stamp = `${settings.stamp} ${new Date().toISOString()}`;
  images.forEach((image, index) => {
    if (!isInFile(index)) return;
    const label = chosen[index] ?? image.label, mark = formula.test(label) && !number.test(label) ? "'" : "";
    lines.push([quoted(image.cell), quoted(mark + label), ...settings.marks, stamp]);
    sent[index] = true;
    withStorage(storage => storage.setItem(`${image.key} sent`, ""));
  });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines.map(cells => `${cells.join(",")}\r\n`), {type: "text/csv"}));
  link.download = settings.file;
  link.click();
};

addEventListener("storage", restore);
restore();
