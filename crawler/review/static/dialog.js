/** Shows the server's `html` as a modal dialog, and resolves to whether the user accepted it. */
function requestConfirmation(html) {
  const dialog = createElement("dialog", { className: "card", innerHTML: html });
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "confirmed");
    }),
  );
}
