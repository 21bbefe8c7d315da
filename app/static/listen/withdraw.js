// The personal link's page. Opening it deletes nothing, since mail scanners open links too.

import { forget, withdrawing } from "./memory.js";
import { show, submitted } from "./page.js";
import { Server, unless } from "./server.js";

const server = new Server();
server.token = location.hash ? location.hash.match(/^#(\w{20,})/)?.[1] : withdrawing.read().token;

async function main() {
  await server.sitting();
  if ((await submitted(show("confirm"))) === "keep") {
    history.back(); // To the test, if they came from it.
    return show("kept");
  }
  // If the reply is lost and the request repeated, the second finds nobody: deleted all the same.
  await server.withdraw().catch(unless(401));
  forget(server.token);
  show("deleted");
}

addEventListener("hashchange", () => location.reload());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
addEventListener("storage", () => !location.hash && withdrawing.read().token !== server.token && location.reload());
main().catch(() => show("unknown"));
