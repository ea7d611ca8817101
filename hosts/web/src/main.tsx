import { render } from "solid-js/web"
import { App } from "./app.tsx"
import { createPage, PageContext } from "./page.ts"

render(() => {
  const page = createPage()
  return (
    <PageContext.Provider value={page}>
      <App />
    </PageContext.Provider>
  )
}, document.body)
