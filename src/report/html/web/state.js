// SPDX-License-Identifier: Apache-2.0
// What the reader has chosen. It lives after the "#" of the address, so a link shows the same.

/**
 * @param {string} key
 * @param {string} otherwise
 */
function setting(key, otherwise = "") {
  const value = new URLSearchParams(location.hash.slice(1)).get(key);
  return value === null ? otherwise : value;
}

/** @param {Record<string, string | number>} changes an empty value removes its key */
function addressWith(changes) {
  const settings = new URLSearchParams(location.hash.slice(1));
  for (const [key, value] of Object.entries(changes)) {
    if (value === "") settings.delete(key);
    else settings.set(key, String(value));
  }
  return `#${settings}`;
}

/**
 * Changes the address without a step in the browser's history, and draws nothing.
 * @param {Record<string, string | number>} changes
 */
function remember(changes) {
  history.replaceState(null, "", addressWith(changes));
}

/**
 * A link that takes the settings as they are when it is followed.
 * @param {Record<string, string | number>} changes
 * @param {Child} text
 */
function linkTo(changes, text) {
  const link = html("a", { href: addressWith(changes) }, text);
  for (const type of ["click", "pointerenter", "focus"]) {
    link.addEventListener(type, () => link.setAttribute("href", addressWith(changes)));
  }
  return link;
}

/**
 * @param {string} key
 * @param {string} purpose
 * @param {() => void} changed
 */
function searchBox(key, purpose, changed) {
  const box = html("input", {
    type: "search",
    placeholder: `${purpose}  ( / )`,
    "aria-label": purpose,
    value: setting(key),
  });
  box.addEventListener("input", () => {
    remember({ [key]: box.value });
    changed();
  });
  return box;
}

/**
 * Whether a text holds what the search box of this key asks for.
 * @param {string} key
 */
function matcherFor(key) {
  const wanted = setting(key).toLowerCase();
  return (/** @type {string} */ text) => text.toLowerCase().includes(wanted);
}

/**
 * @param {string} key
 * @param {string[]} values the first is the default
 */
function choiceAmong(key, values) {
  return values.includes(setting(key)) ? setting(key) : values[0];
}

/**
 * Buttons of which one is down; none, if there is no choice.
 * @param {string} key
 * @param {string[]} values
 * @param {() => void} changed
 */
function choiceButtons(key, values, changed) {
  const press = () =>
    buttons.forEach((each, index) =>
      each.setAttribute("aria-pressed", String(values[index] === choiceAmong(key, values))),
    );
  const buttons = values.map((value) =>
    button(value, () => {
      remember({ [key]: value === values[0] ? "" : value });
      press();
      changed();
    }),
  );
  press();
  return values.length > 1 ? buttons : [];
}
