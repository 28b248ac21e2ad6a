// Return the page's HTML with each open shadow root flattened into its host,
// or null if the page has none.
() => {
  if (![...document.querySelectorAll("*")].some((element) => element.shadowRoot)) return null;

  // Nodes of a document without a window run no script and no custom element constructor.
  const inertDocument = document.implementation.createHTMLDocument("");

  const appendFlattened = (parent, node) => {
    const isInShadowTree = node.getRootNode() instanceof ShadowRoot;
    if (isInShadowTree && node instanceof HTMLStyleElement) return;
    if (isInShadowTree && node instanceof HTMLSlotElement) {
      for (const child of node.assignedNodes({ flatten: true })) appendFlattened(parent, child);
      return;
    }
    const copy = parent.appendChild(
      inertDocument.importNode(node, node instanceof HTMLTemplateElement),
    );
    for (const child of (node.shadowRoot ?? node).childNodes) appendFlattened(copy, child);
  };

  const container = inertDocument.createElement("div");
  appendFlattened(container, document.documentElement);
  return `<!DOCTYPE html>${container.innerHTML}`;
}
