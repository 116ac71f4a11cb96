// The HTTP API. The token travels in a header and there is no cookie, so another site has nothing to borrow.

const TOKEN = "troth.token";
const SCOPE = "troth.scope";
const ROLES = ["reader", "agent", "owner"];

export const session = {
  token: null,
  get secret() {
    return localStorage.getItem(TOKEN);
  },
  get scope() {
    return sessionStorage.getItem(SCOPE) ?? this.token.scope;
  },
  set scope(name) {
    sessionStorage.setItem(SCOPE, name);
  },
  may(role) {
    return ROLES.indexOf(this.token.role) >= ROLES.indexOf(role);
  },
  /** With no secret, this signs out. */
  start(secret) {
    if (secret) localStorage.setItem(TOKEN, secret.replace(/[^\w-]/g, ""));
    else localStorage.removeItem(TOKEN);
    sessionStorage.removeItem(SCOPE);
    this.token = null;
  },
};

// Another tab has signed in or out, so what this one shows is no longer that of its token.
addEventListener("storage", (event) => {
  if (event.key !== TOKEN) return;
  sessionStorage.removeItem(SCOPE);
  location.reload();
});

export function search(values) {
  const given = Object.entries(values).filter(([, value]) => value || value === false);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** The header for a scope beneath the token's. In a scope's name, only %2F and %25 are escapes. */
function within(scope) {
  if (!session.token || scope === session.token.scope) return {};
  const segments = scope.slice(session.token.scope.length + 1).split("/");
  const encode = (segment) => encodeURIComponent(segment.replace(/%2F|%25/g, decodeURIComponent));
  return { "Troth-Within": segments.map(encode).join("/") };
}

export async function call(method, path, { query = {}, body, scope = session.token && session.scope } = {}) {
  const headers = { Authorization: `Bearer ${session.secret}`, ...within(scope) };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(`v1/${path}${search(query)}`, { method, headers, body }).catch(() => {
    throw new Error("The server does not answer. Is `troth serve` still running?");
  });
  if (response.ok) return response;
  const failure = await response.json().catch(() => ({ message: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(failure.message), { status: response.status });
}

const json = (response) => response.json();

export const get = (path, query) => call("GET", path, { query }).then(json);
export const post = (path, body, scope) => call("POST", path, { body, scope }).then(json);
export const remove = (path, query) => call("DELETE", path, { query }).then(json);
