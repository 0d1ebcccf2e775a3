// The script of the review page. It puts labels into the page only as text.
const settings = JSON.parse(document.getElementById("settings").textContent), images = settings.images;
const cards = [...document.querySelectorAll("article")], download = document.getElementById("download");
const formula = new RegExp(`^(?:${settings.formula})`, "s"), number = new RegExp(`^(?:${settings.number})$`);
// For each image: its chosen label, "" if it is to be removed, or null if it is undecided.
const chosen = images.map(() => null);

function withStorage(action) {
  try { action(localStorage); } catch { document.getElementById("unsaved").hidden = false; }
}

function restore() {
  withStorage(storage => images.forEach((image, index) => { chosen[index] = storage.getItem(image.key); }));
  cards.forEach((card, index) => show(index));
  count();
}

function choose(index, label) {
  const key = images[index].key;
  chosen[index] = label;
  withStorage(storage => label === null ? storage.removeItem(key) : storage.setItem(key, label));
  show(index);
  count();
}

function isChange(index) {
  return chosen[index] !== null && chosen[index] !== images[index].label;
}

function show(index) {
  const card = cards[index], image = images[index], label = chosen[index], input = card.querySelector("input");
  card.classList.toggle("decided", label !== null);
  card.classList.toggle("changed", isChange(index) && image.label !== "");
  card.classList.toggle("removed", label === "");
  card.querySelectorAll(".choice").forEach((button, n) => { button.ariaPressed = image.choices[n] === label; });
  card.querySelector(".remove")?.setAttribute("aria-pressed", label === "");
  if (input !== document.activeElement) input.value = image.choices.includes(label) ? "" : label ?? "";
  card.querySelector("output").textContent =
    label === null ? (image.label ? `Labelled ${image.label}` : "No label yet")
    : label === "" ? "To be removed" : isChange(index) ? `Now ${label}` : `Kept as ${label}`;
}

function count() {
  const decided = chosen.filter(label => label !== null).length, lines = chosen.filter((_, n) => isChange(n)).length;
  document.getElementById("count").textContent = `Decided: ${decided} of ${images.length}. In the file: ${lines}.`;
  download.disabled = !lines;
}

function quoted(text) {
  return `"${text.replaceAll('"', '""')}"`;
}

download.onclick = () => {
  const lines = images.flatMap((image, index) => {
    const label = chosen[index], mark = formula.test(label) && !number.test(label) ? "'" : "";
    return isChange(index) ? [`${quoted(image.cell)},${quoted(mark + label)}\r\n`] : [];
  });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["path,label\r\n", ...lines], {type: "text/csv"}));
  link.download = settings.file;
  link.click();
};

cards.forEach((card, index) => {
  const toggle = label => choose(index, chosen[index] === label ? null : label), input = card.querySelector("input");
  card.querySelectorAll(".choice").forEach((button, n) => { button.onclick = () => toggle(images[index].choices[n]); });
  card.querySelector(".remove")?.addEventListener("click", () => toggle(""));
  // Every keystroke is kept, so that a reload loses nothing. An emptied box undoes the choice, and removes nothing.
  input.oninput = () => choose(index, input.value.trim() || null);
});

function focus(index) {
  const card = cards[Math.max(0, Math.min(cards.length - 1, index))];
  card.focus({preventScroll: true});
  card.scrollIntoView({block: "nearest"});
}

addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const key = event.key.toLowerCase(), index = cards.indexOf(event.target.closest("article"));
  const across = cards.filter(card => card.offsetTop === cards[0].offsetTop).length;
  const step = {arrowleft: -1, arrowright: 1, arrowup: -across, arrowdown: across}[key];
  const decide = label => { choose(index, label); focus(index + 1); };
  if (event.target.matches("input")) {
    if (key !== "enter" && key !== "escape") return;
    focus(key === "enter" && chosen[index] !== null ? index + 1 : index);
  } else if (key === "d") download.click();
  else if (step) focus(index < 0 ? 0 : index + step);
  else if (index < 0) return;
  else if (/^[1-9]$/.test(key) && key <= images[index].choices.length) decide(images[index].choices[key - 1]);
  else if (key === "x" && cards[index].querySelector(".remove")) decide("");
  else if (key === "u") choose(index, null);
  else if (key === "enter" && event.target === cards[index]) cards[index].querySelector("input").select();
  else return;
  event.preventDefault();
});

addEventListener("storage", restore);
restore();
cards[Math.max(0, chosen.indexOf(null))].focus({preventScroll: true});
