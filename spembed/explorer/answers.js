
// Where answers come from: the server, or a report's own data.

const POLL_MILLISECONDS = 250;
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

const token = new URLSearchParams(location.search).get("token") ?? "";

// With `waiting`, a slow answer is asked for again and again, so that it holds no connection.
async function ask(path, query, { body, waiting } = {}) {
  const sent = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const parameters = new URLSearchParams(Array.isArray(query) ? query : Object.entries(query).filter(isGiven));
  parameters.set("token", token);
  if (waiting) parameters.set("wait", 0);
  for (;;) {
    const response = await fetch(`/api/${path}?${parameters}`, sent).catch(() => {
      throw { error: "The server does not answer. Start `spembed serve` again." };
    });
    const answer = await response.json().catch(() => ({ error: `The server failed (${response.status}).` }));
    if (!response.ok) throw { ...answer, unknown: response.status === 404, isOutdated: response.status === 409 };
    if (response.status !== 202) return answer;
    waiting(answer.pending);
    await pause(POLL_MILLISECONDS);
  }
}

const held = new Map(embedded?.entries.flatMap((entry) => entry.forms.map(([form]) => [form, entry])));
for (const entry of embedded?.entries ?? []) held.set(entry.word, entry);

function slips(a, b) {
  let [older, last] = [[], [...Array(b.length + 1).keys()]];
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? older[j - 2] + 1 : Infinity;
      row[j] = Math.min(last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] !== b[j - 1]), swapped);
    }
    [older, last] = [last, row];
  }
  return last[b.length];
}

function heldEntry(word) {
  const typed = word.normalize("NFC").replace(/’/g, "'").replace(/\s+/g, " ");
  const ways = [typed, typed.toLowerCase(), typed.toLowerCase().replace(/_/g, " ")];
  const entry = ways.map((way) => held.get(way)).find(Boolean);
  if (entry) return entry;
  const near = [...held.keys()].filter((other) => Math.abs(other.length - typed.length) <= 2);
  const close = near.map((other) => [slips(ways[1], other), other]).filter(([count]) => count <= Math.min(2, (typed.length + 1) / 3));
  const longer = embedded.entries.map((one) => one.word).filter((other) => other.startsWith(ways[1]));
  const isListed = embedded.entries.some((one) => [...one.similar, ...one.opposites].some((item) => item.word === typed));
  const scope = `this file holds only the ${whole(model.searchable)} commonest words. \`spembed serve\` shows them all.`;
  const suggestions = [...new Set([...close.sort((a, b) => a[0] - b[0]).map((pair) => pair[1]), ...longer])];
  throw { error: `“${typed}” ${isListed ? "has a vector, but" : "is not here:"} ${scope}`, suggestions: suggestions.slice(0, 6) };
}
