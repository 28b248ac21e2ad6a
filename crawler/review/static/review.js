/* Sends the review's forms, refreshes a table that is being read, and selects in a preview. */

const BUSY_DELAY_MS = 400;
const REFRESH_INTERVAL_MS = 2000;
// The clicked element and its ancestors, innermost first, and the index of the selected one.
const selection = { ancestors: [], index: 0 };

function showError(container, message) {
  container.append(createElement("p", { className: "error", role: "alert" }, message));
}

async function postForm(form, body) {
  const indicator = createElement("small", { role: "status" }, "Working…");
  const timer = setTimeout(() => form.append(indicator), BUSY_DELAY_MS);
  try {
    return await (await fetch(form.getAttribute("action"), { method: "POST", body })).json();
  } catch {
    return { error: "pagekin does not respond. Is pagekin serve still running?" };
  } finally {
    clearTimeout(timer);
    indicator.remove();
  }
}

async function submitForm(form, submitter) {
  const body = new FormData(form, submitter);
  const origin = new URL(location);
  if ($("#picker")) origin.searchParams.set("page", $("#picker").dataset.page);
  body.set("from", origin.pathname + origin.search);
  let result = await postForm(form, body);
  if (result.confirmation) {
    if (!(await requestConfirmation(result.confirmation))) return;
    body.set("confirmed", "true");
    result = await postForm(form, body);
  }
  const { next, error } = result;
  if (error) return showError(form, error);
  if (new URL(next, location).pathname !== location.pathname) return location.assign(next);
  history.replaceState(null, "", next);
  location.reload(); // unlike a navigation, this keeps the scroll position
}

addDelegatedListener("submit", "form[method=post]", async (form, event) => {
  event.preventDefault();
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  $(".error")?.remove();
  form.ariaBusy = "true";
  await submitForm(form, event.submitter);
  form.ariaBusy = null;
});

addDelegatedListener("change", "[data-submits]", (select) => select.form.submit());

async function refreshTable() {
  const html = await (await fetch(location.href)).text();
  const [oldRows, newPage] = [$("#table-rows"), new DOMParser().parseFromString(html, "text/html")];
  const newRows = $("#table-rows", newPage);
  if (!newRows) return location.reload();
  const { scrollLeft, scrollTop } = $(".full-table");
  oldRows.replaceWith(newRows);
  $(".full-table").scrollTo(scrollLeft, scrollTop);
  $("[name=column]").replaceChildren(...$("[name=column]", newPage).children);
  if ($("[data-incomplete]")) setTimeout(refreshTable, REFRESH_INTERVAL_MS);
}

if ($("[data-incomplete]")) setTimeout(refreshTable, REFRESH_INTERVAL_MS);

/** Offers a column only inside a record, where it is the default unless a field is corrected. */
function updateShapes(element) {
  const [select, record] = [$("[name=shape]"), element?.closest("[data-record]")];
  const corrected = $("[name=corrected_field]").value;
  const option = $("[value=column]", select);
  select.hidden = !element;
  option.hidden = option.disabled = !record;
  option.textContent = `A column of ${record?.dataset.record}`;
  select.value = record && (!corrected || corrected.includes(".")) ? "column" : "value";
}

/** Shows the actions for the selected element, or without one, an input for a value. */
function showSelection() {
  const element = selection.ancestors[selection.index];
  $(".selected")?.classList.remove("selected");
  $(".error")?.remove();
  element?.classList.add("selected");
  const panel = $("#selection");
  const value = $("[name=value]", panel);
  for (const input of $$("[name=element]", panel)) input.value = element?.dataset.n ?? "";
  $("q", panel).textContent = element
    ? element.textContent.trim().slice(0, 200) || "a picture"
    : "";
  value.hidden = value.disabled = Boolean(element);
  $("#wider").hidden = $("#narrower").hidden = $("[name=mark]", panel).form.hidden = !element;
  $("#wider").disabled = selection.index >= selection.ancestors.length - 1;
  $("#narrower").disabled = selection.index === 0;
  updateShapes(element);
  panel.hidden = false;
  $(".toast")?.remove();
  (element ? $("[name=name]", panel) : value).focus({ preventScroll: true });
}

function selectElement(element) {
  Object.assign(selection, { ancestors: [], index: 0 });
  for (; element; element = element.parentElement.closest("[data-n]")) {
    selection.ancestors.push(element);
  }
  showSelection();
}

function clearSelection() {
  if (!$("#selection")) return;
  $(".selected")?.classList.remove("selected");
  $("#selection").hidden = true;
}

addDelegatedListener("click", ".window [data-n]", selectElement);
addDelegatedListener("click", "#by-value", () => selectElement(null));
addDelegatedListener("click", "#wider, #narrower", (button) => {
  selection.index += button.id === "wider" ? 1 : -1;
  showSelection();
});
addDelegatedListener("click", "#deselect", clearSelection);
addDelegatedListener(
  "keydown",
  "body",
  (_, event) => event.key === "Escape" && !$("dialog") && clearSelection(),
);
addDelegatedListener("click", ".dismiss", (button) => button.parentElement.remove());

addDelegatedListener("click", ".bookmarklet", (link, event) => {
  event.preventDefault();
  $(".error")?.remove();
  showError(
    link.parentElement,
    "Drag it to your bookmarks bar, and click it there on another page.",
  );
});
