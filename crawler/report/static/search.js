/* Search by URL or title, in the index that search.py writes. The URL fragment holds the query. */

const RESULT_BATCH_SIZE = 100;
const MAX_DECODING_DEPTH = 3;
const SEARCH_FRAGMENT = "#/search?";
// `canGoBack` is set once the previous history entry is known to be a view of this document.
const search = { pages: null, limit: RESULT_BATCH_SIZE, canGoBack: false, ignoredParameter: null };

/** Decodes every escape, as Python's `unquote` does. `decodeURI` would keep `%3F` and `%26`. */
function decodeUrl(url) {
  return url.replace(/(%[0-9a-f]{2})+/gi, (escapes) => {
    const bytes = Uint8Array.from(escapes.slice(1).split("%"), (hex) => parseInt(hex, 16));
    return new TextDecoder().decode(bytes);
  });
}

/** Returns a form of `url` that is equal however it was escaped, without scheme or tracking. */
function normalizeUrl(url) {
  search.ignoredParameter ??= new RegExp(
    `[?&;](${$("#query").dataset.ignoredParameters})=[^?&\\s]*`,
    "gi",
  );
  for (let depth = 0; depth < MAX_DECODING_DEPTH && url.includes("%"); depth++)
    url = decodeUrl(url);
  return url
    .replace(/^https?:\/\/(www\.)?/i, "")
    .replace(search.ignoredParameter, "")
    .replaceAll("&", "?")
    .replace(/(?<=.)\/(?=\?|$)/, "")
    .normalize()
    .toLowerCase();
}

/** Reads JSON that was gzipped and written in Base64. */
function decompressJson(encoded) {
  const text = atob(encoded);
  const bytes = new Uint8Array(text.length).map((_, n) => text.charCodeAt(n));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

async function readPages() {
  const container = $("#search-index");
  const url = container.dataset.url;
  const encoded = url ? await (await fetch(url)).text() : container.textContent;
  return (await decompressJson(encoded)).flatMap((group) =>
    group.pages.map(([url, title]) => {
      const key = normalizeUrl(url);
      return { group, url, title, key, text: `${key} ${title.toLowerCase()}` };
    }),
  );
}

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function createResultItem({ group, url, title }) {
  const link = createElement("a", { className: "url" }, decodeUrl(url));
  if (/^https?:\/\//i.test(url) && group.cluster !== "-") {
    Object.assign(link, { href: url, target: "_blank", rel: "noreferrer" });
  }
  const chip = createElement(
    "a",
    { className: `chip ${group.color}` },
    createElement("span", {}, group.name),
  );
  if (group.cluster !== "-") {
    const view = group.cluster ? `cluster/${encodeURIComponent(group.cluster)}` : "unclustered";
    const base = $(".top .site").getAttribute("href");
    const page = base[0] === "/" && group.cluster ? `?page=${encodeURIComponent(url)}` : "";
    chip.href = base + view + page;
  }
  const placement = createElement("div", {}, chip, createElement("small", {}, group.reason));
  return createElement(
    "li",
    {},
    createElement("div", {}, link, createElement("small", {}, title)),
    placement,
  );
}

/** Returns the `pages` that have every part of `query`. `exact` are those whose URL ends with it. */
function matchPages(pages, query) {
  const key = normalizeUrl(query);
  // The report shortens long URLs with an ellipsis, and parameters may be in any order.
  const words = key.split(/[\s?+…]+/);
  const matches = pages.filter((page) => words.every((word) => page.text.includes(word)));
  if (!matches.length && query.indexOf("#") > 0) return matchPages(pages, query.split("#")[0]);
  const exact = new Set(key ? matches.filter((page) => page.key.endsWith(key)) : []);
  return { matches: [...exact, ...matches.filter((page) => !exact.has(page))], exact };
}

/** Returns the parameters `q` and `cluster` of the current search, or null outside search. */
function getSearchParameters() {
  if (!location.hash.startsWith(SEARCH_FRAGMENT)) return null;
  return new URLSearchParams(location.hash.slice(SEARCH_FRAGMENT.length));
}

async function showResults() {
  const pages = await (search.pages ??= readPages());
  const parameters = getSearchParameters();
  if (!parameters) return null;
  const cluster = parameters.get("cluster");
  const scoped = cluster === null ? pages : pages.filter((page) => page.group.cluster === cluster);
  const { matches, exact } = matchPages(scoped, (parameters.get("q") ?? "").trim());
  const count = `${matches.length.toLocaleString("en")} URL${matches.length === 1 ? "" : "s"}`;
  const scope = cluster === null || !matches.length ? "" : ` in ${matches[0].group.name}`;
  $("#result-count").textContent = matches.length ? count + scope : "No URL matches.";
  $("#results").replaceChildren(...matches.slice(0, search.limit).map(createResultItem));
  $("#more").hidden = matches.length <= search.limit;
  $("#search-site").hidden = cluster === null;
  $("#search").hidden = false;
  $("#views").hidden = true;
  return { isUnique: matches.length === 1 || exact.size === 1 };
}

/** Opens search in a new history entry, or replaces the entry of the current search. */
function navigateToSearch(query, cluster) {
  const parameters = new URLSearchParams({ q: query, ...(cluster === null ? {} : { cluster }) });
  const isOpen = getSearchParameters() !== null;
  search.canGoBack ||= !isOpen;
  history[isOpen ? "replaceState" : "pushState"](null, "", SEARCH_FRAGMENT + parameters);
  search.limit = RESULT_BATCH_SIZE;
  scrollTo(0, 0);
  showResults();
}

/** Shows the search that the URL fragment describes, or else the views. */
function applyFragment() {
  if (!$("#query")) return;
  const parameters = getSearchParameters();
  $("#query").value = parameters?.get("q") ?? "";
  if (parameters) return showResults();
  $("#search").hidden = true;
  $("#views").hidden = false;
}

function closeSearch() {
  if (!getSearchParameters()) return;
  if (search.canGoBack) history.back();
  else location.hash = "/";
}

async function openFirstResult() {
  const results = await showResults();
  const link = $("#results .chip[href]");
  if (results?.isUnique && link === $("#results .chip")) link.click();
  else if (results) link?.focus();
}

addDelegatedListener("input", "#query", (input) => {
  const cluster = getSearchParameters()?.get("cluster") ?? null;
  if (input.value.trim() || getSearchParameters()) navigateToSearch(input.value, cluster);
});
addDelegatedListener("keydown", "#query", (_, event) => event.key === "Enter" && openFirstResult());
addDelegatedListener("click", "[data-list]", (button) => {
  $("#query").focus();
  navigateToSearch("", button.dataset.list);
});
addDelegatedListener("click", "#search-site", () => navigateToSearch($("#query").value, null));
addDelegatedListener("click", "#more", () => {
  search.limit += 5 * RESULT_BATCH_SIZE;
  showResults();
});
addDelegatedListener("click", "#close-search", closeSearch);
addDelegatedListener("keydown", "body", (_, event) => event.key === "Escape" && closeSearch());
addEventListener("hashchange", applyFragment);
applyFragment();
