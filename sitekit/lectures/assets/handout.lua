-- Hands the lesson's divs to the functions in handout.typ, and drops Demo code.

local function call(name, blocks)
  blocks:insert(1, pandoc.RawBlock("typst", "#" .. name .. "["))
  blocks:insert(pandoc.RawBlock("typst", "]"))
  return blocks
end

local function without_code(code)
  if code.classes:includes("cell-code") then return {} end
end

function Div(div)
  local kind = div.classes[1]
  if kind == "core" or kind == "handy" or kind == "demo" then
    div.content[1].content:insert(1, pandoc.RawInline("typst", '#badge("' .. kind .. '") '))
    return kind == "demo" and div.content:walk({ CodeBlock = without_code }) or div.content
  elseif kind == "result-table" then
    return call(kind, pandoc.Blocks(div.content:find_if(function(part) return part.t == "Table" end)))
  elseif kind == "point" then
    return call('point("' .. div.attributes.number .. '")', div.content)
  elseif div.identifier == "refs" then
    return call("references", div.content)
  elseif pandoc.List({ "takeaway", "data-note", "printed", "table-note", "tools" }):includes(kind) then
    return call(kind, div.content)
  end
  return div.content
end

function Table(rows)
  rows.classes:insert("typst:no-figure")
  return call("tabular", pandoc.Blocks(rows))
end

function Image(image)
  image.attributes.alt = image.attributes["fig-alt"]
  return image
end

-- Paper has no other pages to link to.
function Link(link)
  if not link.target:match("^https?:") then return link.content end
end
