// Asks until the answer is no longer a page to wait on. A reload would have a screen reader start over.

const WAITING = "#waiting";
const { askEvery, address = location.href } = document.querySelector(WAITING).dataset;

async function ask() {
  try {
    const answer = await fetch(address);
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (answer.status < 500 && !page.querySelector(WAITING)) return location.replace(answer.url);
  } catch {
    // The connection is down for now.
  }
  setTimeout(ask, askEvery * 1000);
}

setTimeout(ask, askEvery * 1000);
