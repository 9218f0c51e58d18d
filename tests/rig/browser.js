// Lays out each of PAGES with its scripts off, and prints the text that can be seen.
// Place, size and clipping come from the layout; ink and paper from the computed styles.

const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
const knownColours = new Map();

function colour(css) {
  if (!knownColours.has(css)) {
    pixel.clearRect(0, 0, 1, 1);
    pixel.fillStyle = css;
    pixel.fillRect(0, 0, 1, 1);
    knownColours.set(css, [...pixel.getImageData(0, 0, 1, 1).data]);
  }
  return knownColours.get(css);
}

const blend = (top, bottom) => bottom.map((c, n) => c + ((top[n] - c) * top[3]) / 255);
const within = (a, b) => ({
  left: Math.max(a.left, b.left), top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right), bottom: Math.min(a.bottom, b.bottom),
});

// What an element's text lies on, how faint it is, and the part of the page that it may use.
function surroundings(element, known) {
  if (!element) {
    return { paper: [255, 255, 255], opacity: 1, room: { left: 0, top: 0, right: 2000, bottom: 1e9 } };
  }
  if (!known.has(element)) {
    let { paper, opacity, room } = surroundings(element.parentElement, known);
    const style = getComputedStyle(element), box = element.getBoundingClientRect();
    const own = colour(style.backgroundColor);
    if (style.visibility == "visible") {
      if (style.backgroundImage != "none") paper = null;
      else paper = own[3] == 255 ? own.slice(0, 3) : paper && blend(own, paper);
    }
    const clips = style.overflow != "visible" && !/^(inline|contents)$/.test(style.display);
    // Text below a box that scrolls, or that is merely too small, is within the reader's reach.
    if (clips && Math.min(box.width, box.height) <= 2 && !/HTML|BODY/.test(element.tagName)) {
      room = within(room, box);
    }
    if (/absolute|fixed/.test(style.position) && style.clip.startsWith("rect")) {
      const [top, right, bottom, left] = style.clip.match(/-?[\d.]+|auto/g);
      if (bottom - top <= 1 || right - left <= 1) opacity = 0;
    }
    if (/^(inset\((50|100)%|circle\(0)/.test(style.clipPath)) opacity = 0;
    known.set(element, { paper, opacity: opacity * style.opacity, room });
  }
  return known.get(element);
}

function isSeen(element, boxes, known) {
  const style = getComputedStyle(element), { paper, opacity, room } = surroundings(element, known);
  const ink = colour(style.webkitTextFillColor), strength = (opacity * ink[3]) / 255;
  const contrast = paper ? Math.max(...paper.map((c, n) => Math.abs(c - ink[n]))) : 255;
  const closed = element.closest("details:not([open])") && !element.closest("summary");
  return (
    style.visibility == "visible" && parseFloat(style.fontSize) >= 3 && contrast * strength >= 16 &&
    !closed && style.contentVisibility != "hidden" &&
    (style.display == "contents" || element.checkVisibility()) &&
    boxes.map((box) => within(box, room)).some((b) => b.right > b.left && b.bottom - b.top > 2)
  );
}

function seenText(page) {
  const walker = page.createTreeWalker(page.documentElement, NodeFilter.SHOW_TEXT);
  const range = page.createRange(), known = new Map();
  let text = "", last = null;
  for (let node; (node = walker.nextNode()); ) {
    range.selectNodeContents(node);
    const boxes = [...range.getClientRects()].filter((box) => box.width);
    if (!isSeen(node.parentElement, boxes, known)) continue;
    const [first] = boxes, cell = node.parentElement.closest("td,th");
    // Two pieces of text are one word if they touch.
    const touches = last && last.cell == cell && Math.abs(first.left - last.box.right) < 1.5 &&
      Math.min(first.bottom, last.box.bottom) - Math.max(first.top, last.box.top) > first.height / 2;
    text += (touches ? "" : " ") + node.data;
    last = { box: boxes.at(-1), cell };
  }
  return text;
}

const texts = PAGES.map((html) => {
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-same-origin";
  frame.style = "width:1024px;height:768px;border:0";
  document.body.append(frame);
  const page = frame.contentDocument;
  page.open();
  page.write(html);
  page.close();
  const text = seenText(page);
  frame.remove();
  return text;
});
document.documentElement.textContent = encodeURIComponent(JSON.stringify(texts.map((t) => t.toWellFormed())));
