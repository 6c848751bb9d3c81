-- Quarto gives a document none of the project's filters unless the project or the chosen profile lists it.
function Meta(meta)
  if meta.recreport and not meta["recreport-filled"] then
    io.stderr:write("recreport: This study has no results. Render it under a profile that lists it, or with `recreport report`.\n")
    os.exit(1)
  end
end
