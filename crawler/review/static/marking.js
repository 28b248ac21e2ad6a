/* The marks that the user has made on the blocks of one page, before they are saved. */

class Marking {
  /** `blocks` are the server's, labelled without any unsaved mark. */
  constructor(blocks) {
    this.blocks = blocks;
    this.marks = {}; // "keep" or "cut", by block key
    // The latest mark: the blocks that it can move along, innermost first, and its index there.
    this.latest = null;
    this.blocksByNumber = new Map(blocks.map((block) => [block.number, block]));
    this.listed = new Set(blocks.filter((block) => block.is_framed));
    for (const block of blocks) block.children = [];
    for (const block of blocks) blocks[block.parent]?.children.push(block);
  }

  listAncestorsOrSelf(block) {
    const ancestors = [];
    for (; block; block = this.blocks[block.parent]) ancestors.push(block);
    return ancestors;
  }

  isMarked(block) {
    return block.key in this.marks;
  }

  /** The innermost mark decides, as in the cleaner. */
  isKept(block) {
    const marked = this.listAncestorsOrSelf(block).find((other) => this.isMarked(other));
    return marked ? this.marks[marked.key] === "keep" : block.keep;
  }

  /** Returns the blocks that have a frame and a checkbox, in document order. */
  listVisible() {
    return this.blocks.filter((block) => this.listed.has(block) || this.isMarked(block));
  }

  /** Returns the children of `block`, below any chain of only children. */
  listParts(block) {
    while (block.children.length === 1) [block] = block.children;
    return block.children;
  }

  /** Removes the mark of `block`, or else marks it with the opposite of its present state. */
  toggle(block, innermost = block) {
    if (this.isMarked(block)) {
      delete this.marks[block.key];
      this.latest = null;
      return;
    }
    this.marks[block.key] = this.isKept(block) ? "cut" : "keep";
    const path = this.listAncestorsOrSelf(innermost);
    this.latest = { path, index: path.indexOf(block) };
  }

  /** Handles a click on the elements `numbers`, innermost first. */
  click(numbers) {
    const innermost = numbers.map((number) => this.blocksByNumber.get(number)).find(Boolean);
    if (!innermost) return;
    const frame = this.listAncestorsOrSelf(innermost).find(
      (block) => block.is_framed || this.isMarked(block),
    );
    // A kept frame may be all of the content, so a click cuts only the innermost block in it.
    const isWholeFrame = frame && (this.isMarked(frame) || !this.isKept(frame));
    this.toggle(isWholeFrame ? frame : innermost, innermost);
  }

  /** Returns the index in the latest mark's path that is one `step` away and unmarked, or -1. */
  findNextIndex(step) {
    const { path, index } = this.latest;
    return path[index + step] && !this.isMarked(path[index + step]) ? index + step : -1;
  }

  /** Moves the latest mark to the parent block for a `step` of 1, or back inwards for -1. */
  moveLatest(step) {
    const next = this.latest ? this.findNextIndex(step) : -1;
    if (next < 0) return;
    const { path, index } = this.latest;
    this.marks[path[next].key] = this.marks[path[index].key];
    delete this.marks[path[index].key];
    this.latest.index = next;
  }

  removeLatest() {
    if (this.latest) this.toggle(this.latest.path[this.latest.index]);
  }

  describeLatest() {
    if (!this.latest) return null;
    const block = this.latest.path[this.latest.index];
    const subject = block.excerpt ? `“${block.excerpt.slice(0, 50)}”` : "a block";
    return {
      text: `${this.isKept(block) ? "Keep" : "Cut"} ${subject} (${block.name})`,
      hasWider: this.findNextIndex(1) >= 0,
      hasNarrower: this.findNextIndex(-1) >= 0,
    };
  }
}
