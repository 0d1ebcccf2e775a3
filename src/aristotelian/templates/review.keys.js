// The review page's clicks, typing and keys.
cards.forEach((card, index) => {
  card.onclick = event => {
    const button = event.target.closest("button"), position = [...card.querySelectorAll(".choice")].indexOf(button);
    if (!button) return;
    const label = button.matches(".undo") ? null : button.matches(".remove") ? "" : offered(index)[position];
    // The first click of a double click may have moved another button under the pointer.
    if (event.detail < 2) choose(index, label);
    if (event.detail || !button.isConnected) card.focus({preventScroll: true});
  };
  boxes[index].oninput = () => type(index, boxes[index].value);
  // Leaving the box may choose a class that exists. Only Enter makes a new one, as the text may be half typed.
  boxes[index].onblur = () => {
    const known = knownClass(boxes[index].value.trim());
    if (known === null) count(); else choose(index, known);
  };
});

// A card is in view if at least half of its picture shows between the header and the window's lower edge.
function inView(card) {
  const picture = card.querySelector("img").getBoundingClientRect();
  const top = Math.max(0, document.querySelector("header").getBoundingClientRect().bottom);
  const shown = Math.min(picture.bottom, innerHeight) - Math.max(picture.top, top);
  return shown > 0 && 2 * shown >= Math.min(picture.height, innerHeight - top);
}

function focus(index) {
  const card = cards[Math.max(0, Math.min(cards.length - 1, index))];
  document.documentElement.style.scrollPaddingTop = `${document.querySelector("header").offsetHeight + 8}px`;
  card.focus({preventScroll: true});
  card.scrollIntoView({block: "nearest"});
  // The card may be taller than the window.
  card.querySelector("img").scrollIntoView({block: "nearest"});
}

function keyInBox(index, key) {
  const text = boxes[index].value.trim();
  if (key === "enter" && text) return () => { choose(index, knownClass(text) ?? text); focus(index + 1); };
  if (key === "enter" || key === "escape") return () => { type(index, ""); focus(index); };
}

function keyOnCard(index, key, target) {
  const across = cards.filter(card => card.offsetTop === cards[0].offsetTop).length;
  const step = {arrowleft: -1, arrowright: 1, arrowup: -across, arrowdown: across}[key];
  const label = /^[1-9]$/.test(key) ? offered(index)[key - 1]
    : key === "x" && cards[index].querySelector(".remove") ? "" : undefined;
  if (step) return () => focus(index + step);
  if (label !== undefined) return () => { choose(index, label); focus(index + 1); };
  if (key === "u") return () => choose(index, null);
  if (key === "escape") return () => type(index, "");
  if (target.matches("article button") && (key === "enter" || key === " ")) return () => target.click();
  if (key === "enter" && target !== download) return () => boxes[index].select();
}

addEventListener("keydown", event => {
  // Choosing from the list of classes sends an event with no key.
  if (!event.key || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const key = event.key.toLowerCase(), card = event.target.closest("article"), index = Math.max(0, cards.indexOf(card));
  const typing = event.target.matches("input"), downloading = !typing && key === "d";
  const action = typing ? keyInBox(index, key)
    : downloading ? () => download.click() : keyOnCard(index, key, event.target);
  if (!action) return;
  event.preventDefault();
  // A key that is held down would decide cards faster than they can be seen.
  if (event.repeat && !key.startsWith("arrow")) return;
  if (typing || downloading || key === "escape" || (card && inView(card))) return action();
  const visible = cards.some(inView) ? cards.findIndex(inView) : index;
  focus(visible);
  // The letters that follow are a label, and must not be taken for keys such as X.
  if (key === "enter") boxes[visible].select();
});

// Work goes on at the first undecided card, not where the browser remembers the page to have been.
history.scrollRestoration = "manual";
if (chosen.indexOf(null) > 0) focus(chosen.indexOf(null)); else cards[0].focus({preventScroll: true});
