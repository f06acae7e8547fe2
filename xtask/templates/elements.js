// Finding and making elements. Text only ever enters the page as a text node.
/* exported part, element, button, setAvailable, grouped, counted */

/**
 * The element that the template is known to have.
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function part(parent, selector, type) {
  const found = parent.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @param {ParentNode} parent
 * @param {string} name
 */
function button(parent, name) {
  return part(parent, `button[name=${name}]`, HTMLButtonElement);
}

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * Not `disabled`, which would drop the keyboard's focus at the end of a list.
 * @param {HTMLButtonElement} control
 * @param {boolean} isAvailable
 */
function setAvailable(control, isAvailable) {
  control.ariaDisabled = String(!isAvailable);
}

/** @param {number} number */
function grouped(number) {
  return number.toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}
