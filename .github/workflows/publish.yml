name: Publish

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: publish

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
          cache: pip
      - run: python run.py data wildfire
      - run: python run.py site
      - uses: actions/upload-pages-artifact@v4
      - uses: actions/upload-artifact@v4
        with:
          name: notebooks
          path: _site/**/*.ipynb

  pages:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4

  # Colab opens notebooks from a repository, not from a site, so they get a branch of their own.
  colab:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: notebooks
      - name: Replace the notebooks branch
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          remote="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          bot="github-actions[bot]@users.noreply.github.com"
          git init --initial-branch=notebooks
          old=$(git ls-remote "$remote" refs/heads/notebooks | awk '$2 == "refs/heads/notebooks" {print $1}')
          if [ -n "$old" ]; then
            git fetch --depth=2 "$remote" refs/heads/notebooks
            # Ours is one commit with no parent, written and committed by this step.
            if [[ "$(git log -1 --format='%H:%P:%ae:%ce:%s' FETCH_HEAD)" != "$old::$bot:$bot:Notebooks built from "* ]]; then
              echo "::error::The branch notebooks holds work that Publish did not make. Rename it, and run Publish again."
              exit 1
            fi
          fi
          git add .
          git -c user.name="github-actions[bot]" -c user.email="$bot" \
            commit --message "Notebooks built from $GITHUB_SHA"
          git push --force-with-lease="refs/heads/notebooks:$old" "$remote" HEAD:refs/heads/notebooks
