#!/usr/bin/env bash
# The compilers and libraries that build the engine-free cores of the Unity and Unreal plugins.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/.tools
mkdir -p "$tools/bin"

packages=(cmake g++ libgrpc++-dev libprotobuf-dev libssl-dev pkg-config protobuf-compiler protobuf-compiler-grpc)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
  apt-get update -qq
  apt-get install -qq --yes --no-install-recommends -o DPkg::Lock::Timeout=600 "${packages[@]}"
fi

if [ ! -x "$tools/dotnet/lib/dotnet/dotnet" ]; then
  micromamba create --yes --quiet --prefix "$tools/dotnet" --channel conda-forge dotnet-sdk=8
fi
dotnet=$tools/dotnet/lib/dotnet
ln -sf "$dotnet/dotnet" "$tools/bin/"

# The compiler, held to Unity's version of C#, and the references of Unity's API profile and of the test's runtime.
cat >"$tools/bin/csc" <<SCRIPT
#!/bin/sh
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
exec "$dotnet/dotnet" "$(echo "$dotnet"/sdk/*/Roslyn/bincore/csc.dll)" -nologo -nostdlib -langversion:9 "\$@"
SCRIPT
chmod +x "$tools/bin/csc"
printf -- '-reference:"%s"\n' "$dotnet"/packs/NETStandard.Library.Ref/*/ref/*/*.dll >"$tools/dotnet/netstandard.rsp"
printf -- '-reference:"%s"\n' "$dotnet"/packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll >"$tools/dotnet/netcore.rsp"

# Google.Protobuf, from the same Debian source package as protoc, so that nothing needs NuGet.
runtime=$tools/protobuf-csharp
if [ ! -f "$runtime/Google.Protobuf.dll" ]; then
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  mkdir -p "$work/lists/partial" "$work/sources"
  sed 's/^Types: deb$/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >"$work/sources/debian.sources"
  apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$work/sources"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o APT::Sandbox::User=root)
  "${apt[@]}" update
  (cd "$work" && "${apt[@]}" source --download-only protobuf)
  tar -xf "$work"/protobuf_*.orig.tar.* -C "$work" --strip-components=3 --wildcards '*/csharp/src/Google.Protobuf/*'
  mkdir -p "$runtime"
  "$tools/bin/csc" -target:library -unsafe -optimize -warn:0 -out:"$runtime/Google.Protobuf.dll" \
    -reference:"$(echo "$dotnet"/sdk/*/Sdks/Microsoft.NET.Sdk/tools/net472/System.Runtime.CompilerServices.Unsafe.dll)" \
    -recurse:"$work/Google.Protobuf/*.cs" "@$tools/dotnet/netstandard.rsp"
fi
