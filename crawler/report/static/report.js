"use strict";

const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const TITLE = document.title.split(" · ");

/** Calls `handler` with the element that matches `selector`, when the event happens inside one. */
function addDelegatedListener(types, selector, handler) {
  for (const type of types.split(" ")) {
    document.addEventListener(type, (event) => {
      const element = event.target.closest?.(selector);
      if (element) handler(element, event);
    });
  }
}

/** Parses a view that the file holds as text. */
function parseDeferredView(view) {
  const deferred = view && $(":scope > noscript", view);
  if (deferred) view.innerHTML = deferred.textContent;
}

/** Draws the open view's previews, and marks its link in the navigation. */
function enterView() {
  const view = $(".view:target") ?? $(".view");
  if (!view) return;
  parseDeferredView(view);
  for (const preview of $$("[data-preview]:not(.drawn)", view)) {
    parseDeferredView(document.getElementById(`/cluster/${preview.dataset.preview}`));
    const source = document.getElementById(`preview-${preview.dataset.preview}`);
    preview.replaceChildren(source?.content.cloneNode(true) ?? "");
    preview.classList.add("drawn");
  }
  document.title = [...new Set([$("h1", view).textContent, ...TITLE])].join(" · ");
  const currentUrls = [location.pathname + location.search, location.pathname, `#${view.id}`];
  $(".side [aria-current]")?.removeAttribute("aria-current");
  const link = currentUrls
    .map((url) => $$(".side a").find((a) => a.getAttribute("href") === url))
    .find(Boolean);
  link?.setAttribute("aria-current", "page");
  if (link) scrollIntoContainer(link, $(".side"));
}

/** Scrolls `container`, but not its ancestors, until `element` is visible. */
function scrollIntoContainer(element, container) {
  const [inner, outer] = [element.getBoundingClientRect(), container.getBoundingClientRect()];
  if (inner.top < outer.top || inner.top > outer.bottom - 40) {
    container.scrollTop += inner.top - outer.top - outer.height / 3;
  }
  if (inner.left < outer.left || inner.left > outer.right - 40) {
    container.scrollLeft += inner.left - outer.left - outer.width / 3;
  }
}

function setHighlighted(elements) {
  for (const element of $$(".highlighted")) element.classList.remove("highlighted");
  for (const element of elements) element.classList.add("highlighted");
}

const getFieldNames = (element) => [
  ...(element.dataset.field?.split("|") ?? []),
  element.dataset.record,
];

addDelegatedListener("mouseover focusin", "[data-highlights]", (item) => {
  const preview = $(".preview", item.closest(".view"));
  if (!preview) return;
  const matches = $$("[data-field], [data-record]", preview).filter((element) =>
    getFieldNames(element).includes(item.dataset.highlights),
  );
  setHighlighted([item, ...matches]);
  if (matches.length) scrollIntoContainer(matches[0], preview);
});

addDelegatedListener("mouseover", ".window [data-field]", (element) => {
  const items = $$("[data-highlights]", element.closest(".view"));
  setHighlighted([
    element,
    ...items.filter((item) => getFieldNames(element).includes(item.dataset.highlights)),
  ]);
});

/** Returns the lines and the list of links that belong to the name `item` in the link map. */
function findLinkElements(item) {
  const end = "from" in item.dataset ? "from" : "to";
  return $$(`[data-${end}="${item.dataset[end]}"]`, item.closest(".link-explorer"));
}

addDelegatedListener("mouseover focusin", ".link-map li", (item) =>
  setHighlighted(findLinkElements(item)),
);

addDelegatedListener("click", ".link-map button", (button) => {
  const explorer = button.closest(".link-explorer");
  const isPressed = button.getAttribute("aria-pressed") !== "true";
  const selected = new Set(isPressed ? findLinkElements(button.parentElement) : []);
  for (const other of $$("button", explorer)) {
    other.setAttribute("aria-pressed", other === button && isPressed);
  }
  for (const line of $$("path", explorer)) line.classList.toggle("pinned", selected.has(line));
  for (const list of $$(".link-details", explorer)) list.hidden = !selected.has(list);
  setHighlighted([]);
});

addDelegatedListener(
  "mouseout focusout",
  "[data-highlights], .window [data-field], .link-map li",
  () => setHighlighted([]),
);

addDelegatedListener("click", ".copy", async (button) => {
  const code = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = $("#announcement").textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(code);
    button.textContent = $("#announcement").textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1200);
});

addDelegatedListener("click", ".section-links button", (button) => {
  const headings = $$("h2", button.closest(".view"));
  const heading = headings.find((candidate) =>
    candidate.textContent.startsWith(button.textContent),
  );
  heading?.setAttribute("tabindex", "-1");
  heading?.scrollIntoView();
  heading?.focus();
});

addDelegatedListener("click", ".skip", () => $("main").focus());

addDelegatedListener("input", "[data-filter]", (input) => {
  const query = input.value.trim().toLowerCase();
  for (const row of document.getElementById(input.dataset.filter).children) {
    row.hidden = !row.firstElementChild.textContent.toLowerCase().includes(query);
  }
});

addDelegatedListener("keydown", "body", (_, event) => {
  const search = $("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, select")) {
    event.preventDefault();
    search.focus();
  }
});

addEventListener("hashchange", enterView);
addEventListener("load", enterView);
