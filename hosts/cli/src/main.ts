import { openHost } from "@tenon/loader"

void openHost({ stack: [], onAsk: "deny" }).then((host) => host.close())
