
const byId = (id) => document.getElementById(id);
const embedded = JSON.parse(byId("data").textContent);
const whole = (number) => number.toLocaleString("en");
const figure = (number) => (number == null ? "–" : number.toFixed(2));
const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
let model;

// Children are appended as nodes or text, never parsed, so the corpus cannot write markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

const ofText = () => ({ lang: model.language_code.slice(0, 3), dir: "auto" });
const isGiven = ([, value]) => value !== undefined && value !== "" && value !== false;
const address = (asked) => `#${new URLSearchParams(Object.entries(asked).filter(isGiven))}`;
const note = (text, tag = "p") => element(tag, { className: "note" }, text);
const facts = (...parts) => element("small", {}, parts.filter(Boolean).join(" · "));
const say = (...parts) => byId("status").replaceChildren(...parts);
const listOf = (nodes) => nodes.flatMap((node, at) => (at ? [", ", node] : [node]));
const usesLink = (label, asked) => element("a", { href: address(asked) }, label);

// In a report, a word that the file does not hold is no link.
function link(word, className = "") {
  const isHeld = !embedded || held.has(word);
  const target = isHeld ? { href: address({ word }) } : {};
  return element(isHeld ? "a" : "span", { className, ...target, ...ofText() }, word);
}

// Every second piece is marked.
function quotation({ pieces, pattern, source }) {
  const marked = pieces.map((piece, at) => (at % 2 ? element("mark", {}, piece) : piece));
  return element("blockquote", {}, element("span", ofText(), ...marked), " ", facts(pattern, source));
}

const quotedUse = (use) => quotation({ pieces: [use.before, use.word, use.after], source: `${use.file}:${use.line}` });

// Fill a box with what some work gives. Meanwhile it shows that it waits, and afterwards any fault.
async function filling(box, work) {
  const mine = (box.turn = {});
  const put = (...nodes) => box.turn === mine && box.replaceChildren(...nodes.filter(Boolean));
  const tag = ["OL", "UL"].includes(box.tagName) ? "li" : "p";
  const waiting = (doing) => {
    if (box.turn !== mine) throw { isStale: true };
    put(element(tag, { className: "note waiting" }, `${doing} …`));
  };
  waiting("Asking");
  box.ariaBusy = true;
  try {
    put(...(await work(waiting)));
  } catch (fault) {
    if (!fault.error && !fault.isStale) throw fault;
    put(element(tag, { className: "note" }, fault.error));
  }
  if (box.turn === mine) box.ariaBusy = false;
}

function offerFile(name, href) {
  element("a", { href, download: name }).click();
}
