// Addresses within the console. They live in the fragment, so a search never reaches a server's log.

import { search } from "./api.js";

export const to = (page, values = {}) => `#/${page}${search(values)}`;

export function current() {
  const [page, query] = location.hash.slice(2).split(/\?(.*)/);
  return { page: page || "search", given: Object.fromEntries(new URLSearchParams(query)) };
}

export const refresh = () => dispatchEvent(new Event("refresh"));

export function go(page, values) {
  const before = location.href;
  location.hash = to(page, values);
  if (location.href === before) refresh();
}
