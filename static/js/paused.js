// Asks for work until the answer is another page. A reload would have a screen reader start over each time.

const { address, seconds } = document.getElementById("paused").dataset;

async function ask() {
  const answer = await fetch(address).catch(() => null);
  if (answer?.ok && new URL(answer.url).pathname !== location.pathname) location.replace(answer.url);
  else setTimeout(ask, seconds * 1000);
}

setTimeout(ask, seconds * 1000);
