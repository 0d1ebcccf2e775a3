const dialog = document.querySelector("dialog");

for (const button of document.querySelectorAll("section button")) {
  button.addEventListener("click", () => {
    dialog.querySelector("img").src = button.querySelector("img").src;
    dialog.querySelector("p").textContent = button.parentElement.querySelector("small").textContent;
    dialog.showModal();
  });
}
dialog.addEventListener("click", () => dialog.close());
