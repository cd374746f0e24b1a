"use strict";

// Each label takes the free place nearest to its own, so none hides another at any text size.
function layOut(box, rows) {
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  const [cell, line] = [rem / 2, 1.7 * rem];
  const columns = Math.floor(box.clientWidth / cell);
  const taken = Array.from({ length: rows }, () => new Uint8Array(columns));
  const links = [...box.children];
  for (const link of links) link.hidden = false;
  const widths = links.map((link) => Math.min(columns, Math.ceil(link.offsetWidth / cell) + 1));
  let room = 0.6 * rows * columns;
  box.style.height = `${rows * line + 2}px`;
  links.forEach((link, number) => {
    const width = widths[number];
    const [across, down] = [link.dataset.x * (columns - width), link.dataset.y * (rows - 1)];
    let best = null;
    for (let row = 0; row < rows && room > 0; row++) {
      for (let column = 0, free = 0; column < columns; column++) {
        free = taken[row][column] ? 0 : free + 1;
        const start = column + 1 - width;
        const distance = Math.hypot((start - across) * cell, (row - down) * line);
        if (free >= width && !(best?.distance <= distance)) best = { row, start, distance };
      }
    }
    link.hidden = !best;
    if (!best) return;
    taken[best.row].fill(1, best.start, best.start + width);
    room -= width;
    Object.assign(link.style, { left: `${best.start * cell}px`, top: `${best.row * line}px` });
  });
  const shown = links.filter((link) => !link.hidden);
  shown.forEach((link, number) => (link.tabIndex = number ? -1 : 0));
}

function moveFocus(event) {
  const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!way || event.altKey) return;
  event.preventDefault();
  const from = event.target;
  const centre = (link) => [link.offsetLeft + link.offsetWidth / 2, link.offsetTop];
  const cost = (link) => {
    const [x, y] = centre(link).map((value, axis) => value - centre(from)[axis]);
    const ahead = x * way[0] + y * way[1];
    return link.hidden || ahead <= 0 ? Infinity : ahead + 3 * Math.abs(x * way[1] + y * way[0]);
  };
  const next = [...from.parentNode.children].reduce((a, b) => (cost(b) < cost(a) ? b : a), from);
  from.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

// A point is a link with its place from 0 to 1. Earlier ones come first where room is short.
function drawMap(box, points, rows) {
  box.replaceChildren(...points.map(([link, x, y]) => (Object.assign(link.dataset, { x, y }), link)));
  box.onkeydown = moveFocus;
  box.watcher?.disconnect();
  let width = 0;
  const fit = () => width !== box.clientWidth && ((width = box.clientWidth), layOut(box, rows));
  box.watcher = new ResizeObserver(() => requestAnimationFrame(fit));
  box.watcher.observe(box);
  fit();
}
