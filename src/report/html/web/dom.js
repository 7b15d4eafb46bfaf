// SPDX-License-Identifier: Apache-2.0
// Builds the page's elements. Text goes in only as text nodes, so no label can become markup.

/**
 * @template {Element} Made
 * @param {Made} node
 * @param {Record<string, string | number | null>} attributes
 * @param {Child[]} children
 */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null) node.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (child) node.append(child);
  }
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | null>} attributes
 * @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Record<string, string | number | null>} attributes
 * @param {Child[]} children
 */
function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Adds a card to the view.
 * @param {string} title
 * @param {Child[]} children
 */
function addCard(title, ...children) {
  return byId("view").appendChild(
    html("section", { class: "card" }, html("h2", {}, title), ...children),
  );
}

/** @param {string[]} sentences */
function addCaveats(sentences) {
  byId("view").append(...sentences.map((text) => html("p", { class: "caveat" }, text)));
}

/** @param {Child[]} children */
function note(...children) {
  return html("p", { class: "note" }, ...children);
}

/** What the pointer or the keyboard is on, in words. */
function readout() {
  return html("p", { class: "readout", "aria-live": "polite" });
}

/** @param {([Child, string] | null | false)[]} pairs a title and its value */
function figures(pairs) {
  const items = pairs.map(
    (pair) => pair && html("div", {}, html("dt", {}, pair[0]), html("dd", {}, pair[1])),
  );
  return html("dl", { class: "figures" }, ...items);
}

/**
 * @param {string} text
 * @param {() => void} act
 */
function button(text, act) {
  const made = html("button", { type: "button" }, text);
  made.addEventListener("click", act);
  return made;
}

/**
 * The class, and the variable of the style sheet, that gives a kind of call its colour.
 * @param {string} kind
 */
function familyOf(kind) {
  if (/^(for|reduce|scan|kernel|device-kernel|benchmark)$/.test(kind)) return "kernel";
  if (/^(copy|device-copy|device-fill)$/.test(kind)) return "copy";
  if (/^(region|section|mark)$/.test(kind)) return "region";
  if (/^(fence|mpi|function|critical)$/.test(kind)) return kind;
  return kind === "device-call" ? "driver" : "outside";
}

/**
 * @param {string} kind
 * @param {Child} text
 */
function keyed(kind, text) {
  return html("span", { class: `keyed ${familyOf(kind)}` }, text);
}

/**
 * A share in figures and as a bar.
 * @param {number} fraction
 * @param {string} kind
 */
function meter(fraction, kind) {
  const bar = html("span", {
    class: familyOf(kind),
    style: `width: ${100 * clamp(fraction, 0, 1)}%`,
  });
  return html("span", {}, shareText(fraction), html("span", { class: "meter" }, bar));
}

/**
 * Calls the action that a key names, unless the key is meant for the browser.
 * @param {HTMLElement} target
 * @param {Record<string, () => void>} actions
 */
function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof HTMLInputElement;
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !(event.key in actions))
      return;
    event.preventDefault();
    actions[event.key]();
  });
}

/** @param {string} name of a variable of the style sheet */
function colourOf(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Sizes a canvas for this screen, and clears it.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function penFor(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  pen.textBaseline = "middle";
  return pen;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} room in pixels
 */
function fitted(pen, text, room) {
  const width = pen.measureText(text).width;
  if (width <= room) return text;
  const letters = Array.from(text);
  for (let kept = Math.floor((letters.length * room) / width) - 1; kept >= 2; --kept) {
    const shorter = `${letters.slice(0, kept).join("")}…`;
    if (pen.measureText(shorter).width <= room) return shorter;
  }
  return "";
}
