-- Keeps withheld solutions, hidden passages and comments out of all that plain Quarto writes.
-- sitekit has removed them from the pages that it stages, and there this is a second opinion.

local DOWNLOADS = "<!-- downloads -->"

local function stop(reason)
  io.stderr:write("ERROR: " .. quarto.doc.input_file .. ": " .. reason .. "\n")
  os.exit(1)
end

function Pandoc(document)
  local setting = pandoc.utils.stringify(document.meta.solutions or "")

  local function report(element)
    if setting == "screened" then
      stop("Pandoc finds something private here that the build did not: " .. tostring(element))
    end
  end

  local function without_comments(raw)
    if raw.format:match("^html") and raw.text:find("<!--", 1, true) and raw.text ~= DOWNLOADS then
      report(raw)
      raw.text = raw.text:gsub("<!%-%-.-%-%->", "")
      return raw.text == "" and {} or raw
    end
  end

  local function without_private(div)
    local has = function(class) return div.classes:includes(class) end
    if has("content-hidden") or has("solution") and setting ~= "publish" then
      report(div)
      return {}
    elseif has("quarto-embedded-source-code") and setting ~= "screened" then
      return {} -- code-tools puts the whole source in the page
    end
  end

  document = document:walk({ Div = without_private, RawBlock = without_comments, RawInline = without_comments })
  document:walk({
    Str = function(word)
      if word.text:match("^:::") or word.text:match("^<!–") then
        stop("Quarto reads a " .. word.text .. " as text, so it may show what is private. Put a blank line before it.")
      end
    end,
    CodeBlock = function(code)
      if code.classes:includes("cell-code") and code.text:match("#%s*|%s*include:") then
        stop("Quarto reads #| include only at the top of a cell. Move it there.")
      end
    end,
  })
  return document
end
