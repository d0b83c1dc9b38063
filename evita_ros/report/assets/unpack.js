// Reads the data in the page, which is parsed only when it is first shown.

function readJson(element) {
  return JSON.parse(element.textContent);
}

/** The rows that packing.py made a list of. */
function unpack(numbers, width = 2) {
  const sums = new Array(width).fill(0);
  const rows = [];
  for (let start = 0; start < numbers.length; start += width) {
    rows.push(sums.map((_, k) => (sums[k] += numbers[start + k]) / 100));
  }
  return rows;
}

async function readCompressed(element) {
  const bytes = Uint8Array.from(atob(element.textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
