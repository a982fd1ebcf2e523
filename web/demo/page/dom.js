export function $(id) {
  return document.getElementById(id);
}

/** Text among the children stays text, so the names in a visitor's files are safe to show. */
export function element(tag, children = [], properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
