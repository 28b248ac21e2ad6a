/* Runs in the user's page, as the body of a function of `settings`. It sends the page to pagekin's
   window, and draws what that returns. It loads nothing and writes no markup,
   so that a strict content security policy does not stop it. */

const TIMEOUT_MS = 3000; // for pagekin's window to respond
const MAX_URL_LENGTH = 1000000; // the lowest limit among browsers
const windowUrl = `${settings.server}/window/${settings.tool}`;

document.dispatchEvent(new Event("pagekin-close"));
const elements = [...document.querySelectorAll("*")];
const page = {
  type: "page",
  key: settings.key,
  url: location.href.split("#")[0],
  html: serializePage(),
};
const features = `popup,width=520,height=${screen.availHeight},left=${screenX + outerWidth - 520}`;
const popup = open(windowUrl, "_blank", features);

const abortController = new AbortController();
const sheet = new CSSStyleSheet();
sheet.replaceSync(settings.style);
const host = createElement("pagekin-overlay");
const shadow = host.attachShadow({ mode: "open" });
const layer = createElement("div");
const bar = createElement("div", { className: "pagekin-bar", role: "status" });
let frames = [];
shadow.adoptedStyleSheets = [sheet];
shadow.append(layer, bar);
document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
document.documentElement.append(host);

/** The page as it is now, with a number on each element. */
function serializePage() {
  const inert = document.implementation.createHTMLDocument("");
  const root = inert.importNode(document.documentElement, true);
  [root, ...root.querySelectorAll("*")].forEach((element, number) =>
    element.setAttribute("data-pagekin", number),
  );
  return root.outerHTML;
}

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function createButton(text, onclick) {
  return createElement("button", { onclick }, text);
}

function showMessage(text, ...controls) {
  const closeButton = createElement(
    "button",
    { onclick: closeOverlay, ariaLabel: "Close pagekin" },
    "×",
  );
  bar.replaceChildren(
    createElement("b", {}, "pagekin"),
    createElement("span", {}, text),
    ...controls,
    closeButton,
  );
}

function postToWindow(message) {
  if (popup.closed) showMessage("Its window was closed. Click the bookmarklet again.");
  else popup.postMessage(message, settings.server);
}

function restorePage() {
  for (const element of document.querySelectorAll("[data-pagekin-is]")) {
    element.removeAttribute("data-pagekin-is");
  }
  frames = [];
  layer.replaceChildren();
}

function closeOverlay() {
  restorePage();
  clearTimeout(timer);
  abortController.abort();
  host.remove();
  document.adoptedStyleSheets = [...document.adoptedStyleSheets].filter((other) => other !== sheet);
  popup?.close();
}

function positionFrames() {
  const rectangles = frames.map(({ number }) => elements[number].getBoundingClientRect());
  frames.forEach(({ node }, n) => {
    const { left, top, width, height } = rectangles[n];
    node.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px;--top:${top}px`;
    node.hidden = !width || !height;
  });
}

/** Returns the numbers of the page's element under a pointer `event` and of its ancestors. */
function listNumbersAt({ clientX, clientY }) {
  const numbers = [];
  let element = document.elementsFromPoint(clientX, clientY).find((other) => other !== host);
  for (; element; element = element.parentElement) numbers.push(String(elements.indexOf(element)));
  return numbers;
}

function drawFrames(requested, markable) {
  const focused = frames.findIndex(({ node }) => node === shadow.activeElement);
  restorePage();
  frames = requested
    .filter(({ number }) => number && elements[number])
    .map(({ number, label, keep }) => {
      // A key press has no coordinates, so it marks the whole frame.
      const onclick = (event) =>
        event.detail && event.target === event.currentTarget
          ? postToWindow({ type: "click", numbers: listNumbersAt(event) })
          : postToWindow({ type: "mark", number });
      const control = markable ? { onclick, ariaPressed: String(keep) } : {};
      const properties = { className: "pagekin-frame", ...control };
      return {
        number,
        node: createElement(
          markable ? "button" : "div",
          properties,
          createElement("span", {}, label),
        ),
      };
    });
  layer.append(...frames.map(({ node }) => node));
  positionFrames();
  frames[focused]?.node.focus({ preventScroll: true });
}

const messageHandlers = {
  ready() {
    clearTimeout(timer);
    postToWindow(page);
    showMessage("See its window.");
  },
  cleaned({ hidden, around }) {
    restorePage();
    for (const number of hidden) elements[number]?.setAttribute("data-pagekin-is", "cut");
    for (const element of around.map((number) => elements[number])) {
      const hasColumns = element && /flex|grid/.test(getComputedStyle(element).display);
      if (hasColumns) element.setAttribute("data-pagekin-is", "around");
    }
    const undo = createButton("Undo", () => {
      restorePage();
      postToWindow({ type: "undo" });
    });
    showMessage(
      "Cleaned. You can save it in pagekin's window.",
      undo,
      createButton("Show the window", () => popup.focus()),
    );
  },
  frames({ frames: requested, latest, error }) {
    drawFrames(requested, true);
    const again = createButton("Clean again", () => {
      postToWindow({ type: "again" });
      popup.focus();
    });
    const createCommand = (text, type, isEnabled = true) =>
      Object.assign(
        createButton(text, () => postToWindow({ type })),
        { disabled: !isEnabled },
      );
    const commands = latest
      ? [
          createCommand("Wider", "wider", latest.hasWider),
          createCommand("Narrower", "narrower", latest.hasNarrower),
          createCommand("Remove the mark", "unmark"),
        ]
      : [];
    const text = error || latest?.text || "Click anything to cut it, or a cut frame to keep it.";
    showMessage(text, ...commands, again);
  },
  measured({ frames: requested, summary }) {
    drawFrames(requested, false);
    showMessage(summary);
  },
  unauthenticated() {
    clearTimeout(timer);
    showMessage("Open the address that “pagekin serve” printed, and click the bookmarklet again.");
  },
  failed() {
    showMessage("That did not work. Its window says why.");
  },
};

/** Offers to send the page in a URL fragment, for a page that isolates the windows it opens. */
async function offerToSend() {
  const compressed = new Blob([JSON.stringify(page)])
    .stream()
    .pipeThrough(new CompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(compressed).arrayBuffer());
  const href = `${windowUrl}#${btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))}`;
  if (href.length > MAX_URL_LENGTH) {
    showMessage("This page is too large to hand over. Save it, and run: pagekin clean FILE");
  } else {
    const link = createElement(
      "a",
      { href, target: "_blank", referrerPolicy: "origin" },
      "Send it to pagekin",
    );
    showMessage(
      "Its window cannot reach this page. If it is not running, start it with: pagekin serve",
      link,
    );
  }
}

const options = { signal: abortController.signal, capture: true };
addEventListener("scroll", positionFrames, options);
addEventListener("resize", positionFrames, options);
document.addEventListener("pagekin-close", closeOverlay, options);
addEventListener(
  "message",
  ({ source, origin, data }) => {
    if (source === popup && origin === settings.server) messageHandlers[data.type](data);
  },
  options,
);

const timer = setTimeout(() => {
  if (popup?.closed) offerToSend();
  else if (popup)
    showMessage(
      `Nothing answers at ${settings.server}. Run “pagekin serve”, and click the bookmarklet again.`,
    );
}, TIMEOUT_MS);
showMessage(
  popup
    ? "Opening its window…"
    : "Allow pop-up windows on this page, and click the bookmarklet again.",
);
