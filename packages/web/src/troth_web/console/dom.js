// Elements are built here and nowhere else. A string is always a text node, so stored text is never markup.

const present = (value) => value !== null && value !== undefined && value !== false;

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => present(child) && child !== ""));
  return element;
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

/** h("a.quiet", { href }, "text", child): a tag with classes, optional attributes, then children. */
export const h = (selector, ...rest) => build((tag) => document.createElement(tag), selector, rest);

export const svg = (selector, ...rest) =>
  build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, rest);
