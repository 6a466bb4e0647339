// @ts-check
// The address holds all that the list shows, so a link, Back and Forward each bring that back.

/**
 * @typedef {object} View
 * @property {string} [search]
 * @property {string} [family]
 * @property {string} [device]
 * @property {string} [status]
 * @property {string} [group]
 * @property {string} [case] The result that is open.
 */

/** @returns {View} */
const currentView = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {View} view */
function addressOf(view) {
  const parts = Object.entries(view).filter(([, value]) => value);
  return `#${new URLSearchParams(parts)}`;
}

/**
 * Makes `view` the address, as a step that Back undoes.
 * @param {View} view
 */
function remember(view) {
  const address = addressOf(view);
  if (address !== (location.hash || "#")) history.pushState(null, "", address);
}

/**
 * A link to the list of cases.
 * @param {View} view
 * @param {string} classes
 * @param {...(Node | string)} children
 */
function link(view, classes, ...children) {
  const element = make("a", classes, ...children);
  element.setAttribute("href", addressOf(view));
  element.onclick = (event) => {
    // These open the link in another tab or window.
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    remember(view);
    showList();
    goToList();
  };
  return element;
}
