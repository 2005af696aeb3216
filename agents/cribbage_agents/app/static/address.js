// The part of the address after #, which holds all that is needed to open a screen again.

export function address(part, fields = {}) {
  const given = Object.entries(fields).filter(([, value]) => (value ?? "") !== "");
  const query = new URLSearchParams(given).toString().replaceAll("%2C", ",");
  return query ? `#${part}?${query}` : `#${part}`;
}

export function go(part, fields) {
  const before = location.href;
  location.hash = address(part, fields);
  if (location.href === before) dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Like `go`, but the Back button skips the present address. */
export function goInstead(part, fields) {
  location.replace(address(part, fields));
}
