// Describes each report in the frames of this page. The reports themselves allow no script.
const all = (from, selector) => [...from.querySelectorAll(selector)];
const text = element => element?.textContent.trim() ?? null;
const box = element => element.getBoundingClientRect();

function lineBoxes(element) {
  const page = element.ownerDocument, walker = page.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const boxes = [];
  while (walker.nextNode()) {
    const range = page.createRange();
    range.selectNode(walker.currentNode);
    for (const box of range.getClientRects())
      if (walker.currentNode.data.trim()) boxes.push({box, text: walker.currentNode.data});
  }
  return boxes;
}

const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;

// Text that covers other text or leaves its figure, and a page that is wider than its window.
function flaws(page) {
  const found = [], root = page.documentElement;
  for (const folded of all(page, 'details')) folded.open = true;
  if (root.scrollWidth > root.clientWidth) found.push(`the page is ${root.scrollWidth} wide`);
  for (const figure of all(page, '.row, .parties, svg, .keys, .grid thead')) {
    const lines = lineBoxes(figure), outer = box(figure);
    lines.forEach((line, i) => {
      if (line.box.left < outer.left - 1 || line.box.right > outer.right + 1)
        found.push(`"${line.text}" sticks out`);
      for (const other of lines.slice(0, i))
        if (overlap(line.box, other.box)) found.push(`"${line.text}" covers "${other.text}"`);
    });
  }
  return found;
}

function drawing(section) {
  const parties = all(section, '.parties b');
  const partyAt = x => text(parties.find(
      party => Math.abs((box(party).left + box(party).right) / 2 - x) <= 2));
  const ends = arrow => {
    const pair = [partyAt(box(arrow).left), partyAt(box(arrow).right)];
    return arrow.classList.contains('left') ? pair.reverse() : pair;
  };
  const endOf = path => path.getPointAtLength(path.getTotalLength()).y;
  return {
    parties: parties.map(text),
    keys: all(section, '.keys li').map(key => [key.className, text(key.querySelector('p'))]),
    rows: all(section, '.row').map(row => ({
      classes: [...row.classList],
      text: text(row.querySelector('span')),
      fate: text(row.querySelector('.fate')),
      arrow: row.querySelector('.arrow') && ends(row.querySelector('.arrow')),
    })),
    gaps: all(section, '.gap').length,
    marks: all(section, '.key circle').map(circle => circle.cx.baseVal.value),
    heights: Object.fromEntries(all(section, 'svg > path:not(.axis)').map(
        path => [path.getAttribute('class'), -endOf(path)])),
  };
}

function grid(page) {
  const parts = all(page, '.grid thead span').map(text);
  return all(page, '.grid tbody tr').flatMap(row => all(row, 'td').flatMap((cell, i) =>
      cell.title ? [[text(row.querySelector('th')), parts[i], cell.className, +text(cell)]] : []));
}

function describe(frame) {
  const page = frame.document, sections = all(page, '.outcome');
  const onFirstScreen = ['.message', '.keys .guilty', '.keys .failure', '.plot circle'].filter(selector =>
      page.querySelector(selector) && box(page.querySelector(selector)).bottom < frame.innerHeight);
  const outcomes = sections.map(section => [text(section.querySelector('h2')), section.open]);
  return {
    title: text(page.querySelector('h1')),
    terms: Object.fromEntries(all(page, 'dt').map(dt => [text(dt), text(dt.nextElementSibling)])),
    index: all(page, '.index a').map(link => [
      text(link), text(page.querySelector(link.hash).closest('.outcome').querySelector('h2'))]),
    tags: [...new Set(all(page, 'body *').map(element => element.localName))],
    fetching: all(page, '[src], [href]:not([href^="#"])').length,
    deadLinks: all(page, 'a[href]').filter(link => !page.querySelector(link.hash)).length,
    text: page.body.textContent,
    outcomes, onFirstScreen,
    flaws: flaws(page),
    drawings: sections.map(drawing),
    grid: grid(page),
  };
}

onload = () => {
  const found = all(document, 'iframe').map(frame => describe(frame.contentWindow));
  document.querySelector('pre').textContent = JSON.stringify(found);
};
