/* The popup window. It receives the page from the bookmarklet, queries the server, and tells the
   bookmarklet what to draw. Only a click here can save anything, never a message. */

const { tool, key } = $("#page-url").dataset;
const COUNTS = ["images", "links", "lists", "objects"];
// `origin` is the target of messages. It stays null if the page cannot be reached.
const state = { page: null, origin: null, marking: null, scope: "" };

function postToPage(message) {
  if (state.origin) opener?.postMessage(message, state.origin);
}

function showSection(section, status = "") {
  for (const candidate of $$("main > section")) candidate.hidden = candidate.id !== section;
  $("#status").textContent = status;
}

async function post(url, options) {
  const response = await fetch(url, { method: "POST", ...options }).catch(() => {
    throw new Error("pagekin does not respond. Start it with: pagekin serve");
  });
  const result = await response.json().catch(() => ({ error: `HTTP ${response.status}` }));
  if (result.error) throw new Error(result.error);
  return result;
}

const getMarks = () => state.marking?.marks ?? {};

function postAction(action, parameters = {}) {
  return post(`${ROOT}/window/${action}`, {
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...state.page, marks: getMarks(), ...parameters }),
  });
}

/** Runs `step`. If it fails, the marks stay as they are, and the user can run it again. */
async function runStep(step) {
  $("#retry").hidden = true;
  try {
    await step();
  } catch (error) {
    if (step === cleanPage && state.marking) showFrames(error.message);
    else if (!state.marking) postToPage({ type: "failed" });
    $("#status").textContent = error.message;
    Object.assign($("#retry"), { hidden: false, onclick: () => runStep(step) });
  }
}

async function cleanPage() {
  showSection(null, "Cleaning…");
  const markCount = Object.keys(getMarks()).length;
  const [cleaning, effect] = await Promise.all([
    postAction("clean"),
    markCount ? postAction("effect") : { html: "" },
    showStoredMarks(),
  ]);
  const { html, note, scope, blocks, hidden, containers } = cleaning;
  if (!markCount) state.marking = new Marking(blocks);
  state.scope = scope;
  // The server wrote both, from allowed tags and escaped text only.
  $("#article").innerHTML = html;
  $("#effect").innerHTML = effect.html;
  $("#prompt").textContent = markCount
    ? `Save this result, with your ${markCount === 1 ? "mark" : `${markCount} marks`} for ${scope}?`
    : "Save this result? If content was cut or noise was kept, undo and mark it.";
  $("#remember").hidden = !markCount;
  $("#save").hidden = false;
  $("#saved").hidden = true;
  showSection("cleaned", note);
  postToPage({ type: "cleaned", hidden, around: containers });
}

async function showStoredMarks() {
  const { marks, undo_url } = await postAction("marks");
  const items = marks.map(({ id, description }) => {
    const undoMark = async () => {
      await post(undo_url, { body: new URLSearchParams({ decision: id }) });
      const { blocks } = await postAction("clean", { marks: {} });
      state.marking = Object.assign(new Marking(blocks), { marks: getMarks() });
      await cleanPage();
    };
    return createElement(
      "li",
      { className: "justified decision" },
      createElement("span", {}, description),
      createElement("button", { onclick: () => runStep(undoMark) }, "Remove"),
    );
  });
  $("#stored-marks").replaceChildren(...items);
  $("#stored-marks").hidden = !items.length;
}

function createBlockItem(block, visible) {
  const { marking } = state;
  const checkbox = createElement("input", {
    type: "checkbox",
    id: `block-${block.number}`,
    checked: marking.isKept(block),
    onchange: () => updateMarks(() => marking.toggle(block)),
  });
  const why = marking.isMarked(block) ? "marked by you" : `${block.category}: ${block.reason}`;
  const name = createElement(
    "span",
    {},
    createElement("code", {}, block.name),
    createElement("small", {}, ` ${why}`),
  );
  const excerpt = createElement("span", {}, block.excerpt);
  const item = createElement("li", {}, createElement("label", {}, checkbox, name, excerpt));
  const depth = marking.listAncestorsOrSelf(block).filter((other) => visible.has(other)).length;
  item.style.setProperty("--depth", depth - 1);
  const parts = marking.listParts(block);
  if (parts.some((part) => !visible.has(part))) {
    const onclick = () => updateMarks(() => parts.forEach((part) => marking.listed.add(part)));
    item.append(createElement("button", { onclick, ariaLabel: `Parts of ${block.name}` }, "Parts"));
  }
  return item;
}

/** Draws the blocks and their marks, here and on the page. */
function drawMarks(error = "") {
  const { marking } = state;
  const [blocks, latest] = [marking.listVisible(), marking.describeLatest()];
  const [visible, focusedId] = [new Set(blocks), document.activeElement.id];
  $("#frames").replaceChildren(...blocks.map((block) => createBlockItem(block, visible)));
  document.getElementById(focusedId)?.focus();
  $("#last-mark").hidden = !latest;
  $("#last-mark span").textContent = latest?.text;
  $("#wider").disabled = !latest?.hasWider;
  $("#narrower").disabled = !latest?.hasNarrower;
  const frames = blocks.map((block) => {
    const keep = marking.isKept(block);
    return { number: block.number, keep, label: `${keep ? "keep" : "cut"}: ${block.name}` };
  });
  postToPage({ type: "frames", frames, latest, error });
}

function updateMarks(change) {
  if ($("#marking").hidden) return;
  change();
  drawMarks();
}

function showFrames(error = "") {
  showSection("marking");
  drawMarks(error);
}

async function saveResult(action) {
  let result = await postAction(action);
  if (result.confirmation) {
    if (!(await requestConfirmation(result.confirmation))) return;
    result = await postAction(action, { confirmed: true });
  }
  const hasMarks = Object.keys(getMarks()).length > 0;
  state.marking.marks = {};
  if (hasMarks) await runStep(cleanPage); // the saved marks are now part of the labels
  $("#prompt").textContent = `Saved.${hasMarks ? ` Your marks now hold for ${state.scope}.` : ""}`;
  if (action === "save") {
    $("#save").hidden = true;
    Object.assign($("#saved"), { href: result.url, hidden: false }).focus();
  }
}

async function measurePage() {
  showSection(null, "Measuring…");
  const { blocks, page, norm, site_type } = await postAction("measure");
  const createRow = (name, cells) =>
    createElement(
      "tr",
      {},
      createElement("th", { scope: "row" }, ...name),
      ...cells.map((cell) => createElement("td", { className: "n" }, cell)),
    );
  const cells = (counts) => COUNTS.map((name) => counts[name]);
  const createNameCell = (block) => [
    createElement("code", {}, block.name),
    createElement("p", { className: "above" }, block.excesses.join("; ")),
  ];
  $("tbody").replaceChildren(
    ...blocks.map((block) => createRow(createNameCell(block), cells(block.counts))),
  );
  $("tfoot").replaceChildren(
    createRow(["The whole page"], cells(page)),
    createRow(
      [`The most on ${site_type} sites`],
      COUNTS.map((name) => norm[`max_${name}`]),
    ),
  );
  showSection("measured");
  const formatCounts = (counts) =>
    `images ${counts.images}, links ${counts.links}, list tags ${counts.lists}, objects ${counts.objects}`;
  const frames = blocks.map(({ number, name, counts }) => ({
    number,
    label: `${name}: ${formatCounts(counts)}`,
  }));
  postToPage({ type: "measured", frames, summary: `This page: ${formatCounts(page)}` });
}

const startTool = () => runStep(tool === "clean" ? cleanPage : measurePage);

/** Unless the user's own bookmarklet is known to have sent the page, the user is asked first. */
function receivePage(payload, trusted) {
  state.page = { url: String(payload.url), html: String(payload.html) };
  $("#page-url").textContent = decodeUrl(state.page.url);
  if (trusted && payload.key === key) startTool();
  else showSection("confirmation");
}

addEventListener("message", ({ source, origin, data }) => {
  if (!source || source !== opener) return;
  if (data.type === "page" && !state.page) {
    // A page may speak only for its own site. A local file has no origin to name.
    const url = new URL(data.url);
    const isFile = url.protocol === "file:" && ["null", "file://"].includes(origin);
    if (!isFile && (origin === "null" || url.origin !== origin)) {
      return showSection(null, "The page gave an address that is not its own.");
    }
    state.origin = isFile ? "*" : origin;
    receivePage(data, true);
  } else if (state.marking && [origin, "*"].includes(state.origin)) {
    if (Object.hasOwn(commands, data.type)) commands[data.type](data);
  }
});

// By the type of a bookmarklet's message. Installed bookmarklets send these names.
const commands = {
  undo: () => showFrames(),
  again: () => runStep(cleanPage),
  mark({ number }) {
    const block = state.marking.blocksByNumber.get(number);
    if (block) updateMarks(() => state.marking.toggle(block));
  },
  click: ({ numbers }) => updateMarks(() => state.marking.click(numbers)),
  wider: () => updateMarks(() => state.marking.moveLatest(1)),
  narrower: () => updateMarks(() => state.marking.moveLatest(-1)),
  unmark: () => updateMarks(() => state.marking.removeLatest()),
};

addDelegatedListener("click", "#allow", startTool);
addDelegatedListener("click", "#undo, #again, #wider, #narrower, #unmark", (button) =>
  commands[button.id](),
);
addDelegatedListener("click", "#save, #remember", async (button) => {
  button.disabled = true;
  await runStep(() => saveResult(button.id));
  button.disabled = false;
});

if (location.hash) {
  const encoded = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  runStep(async () => {
    const payload = await decompressJson(encoded);
    receivePage(payload, popReferrer() === `${new URL(payload.url).origin}/`);
  });
} else if (opener) {
  opener.postMessage({ type: "ready" }, "*");
} else {
  showSection(
    null,
    "That page lets no other window talk to it. Go back to it, and press “Send it to pagekin”.",
  );
  close();
}
