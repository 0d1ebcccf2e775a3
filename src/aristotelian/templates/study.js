// Say that a table or figure scrolls sideways only while some of it is out of sight.
const watcher = new ResizeObserver(boxes => {
  for (const { target } of boxes) target.parentNode.classList.toggle("fits", target.scrollWidth <= target.clientWidth);
});
document.querySelectorAll(".scroll > .wide").forEach(box => watcher.observe(box));
