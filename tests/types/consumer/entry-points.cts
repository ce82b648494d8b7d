// The main entry point has declarations of its own. Each of its types must fit its twin, both ways.
import * as root from "workcell";
import * as artifacts from "workcell/artifacts";
import * as assets from "workcell/assets";
import { ContainerBackend } from "workcell/backends/container";
import * as backend from "workcell/backends/worker-javascript";
import { WorkerShellBackend } from "workcell/backends/worker-shell";
import { type Cluster, createCluster } from "workcell/cluster";
import * as git from "workcell/git";
import { createArtifactsModule } from "workcell/modules/artifacts";
import { createAssetsModule } from "workcell/modules/assets";
import { createContainerModule } from "workcell/modules/container";
import { createGitModule } from "workcell/modules/git";
import { closeMcpServer, connectMcpServer } from "workcell/modules/mcp";
import { createToolBindings } from "workcell/modules/tools";
import type * as tools from "workcell/tools";
import * as aiSdk from "workcell/tools/ai-sdk";
import { defineExec } from "workcell/tools/core";
import { createPiTools, forPiTools } from "workcell/tools/pi-ai";
import { createTanStackTools } from "workcell/tools/tanstack-ai";

type Same<A, B> = [A, B] extends [B, A] ? true : false;

export const twins: [
  Same<root.WorkerJavaScriptBackend, backend.WorkerJavaScriptBackend>,
  Same<root.WorkerJavaScriptBackendOptions, backend.WorkerJavaScriptBackendOptions>,
  Same<root.WorkspaceFileStore, tools.WorkspaceFileStore>,
  Same<root.GitClient, git.GitClient>,
  Same<root.GitClientFactory, ReturnType<typeof git.createGitClient>>,
  Same<root.ArtifactsClient, artifacts.ArtifactsClient>,
  Same<root.AssetsClient, assets.AssetsClient>,
] = [true, true, true, true, true, true, true];

const modules = {
  "ws:artifacts": createArtifactsModule(),
  "ws:assets": createAssetsModule(),
  "ws:container": createContainerModule(),
  "ws:git": createGitModule(),
  "ws:tools": createToolBindings(
    forPiTools((): ReturnType<typeof createPiTools> => createPiTools({ workspace })),
  ),
};

export const closed: Promise<void> = connectMcpServer({ command: "server", env: process.env }).then(
  (module: root.HostModule) => closeMcpServer(module),
);

export const workspace: root.Workspace = new root.Workspace({
  backends: [
    new root.WorkerJavaScriptBackend({ modules }),
    new backend.WorkerJavaScriptBackend({ id: "second", modules }),
    new ContainerBackend(),
    new WorkerShellBackend({
      commands: { hello: { run: async ([name]) => ({ stdout: `Hello, ${name}` }) } },
    }),
  ],
  git: git.createGitClient(),
  artifacts: { binding: artifacts.createLocalArtifacts({ dir: "artifacts" }) },
  assets: (ws) => assets.createLocalAssets({ ws, dir: "assets" }),
  mounts: { "/data": root.R2Bucket(assets.createS3Bucket({ bucket: "data" })) },
});

// Under `declaration`, each of these needs a type that can be named.
export const aiTools = aiSdk.createAITools({ workspace });
export const read = aiSdk.createReadTool({ store: new root.WorkspaceFileStore(workspace) });
export const exec = defineExec({ workspace });
export const tanStackTools = createTanStackTools({ workspace });
export const commits = workspace.git.log();
export const repositories = workspace.artifacts.list();
export const run = workspace.runtime.exec("");

export const joined: Promise<Cluster> = createCluster({
  postgres: { host: "database", max: 4 },
  bucket: assets.createS3Bucket({ bucket: "parts" }),
  workspace: () => ({ backends: [new root.WorkerJavaScriptBackend({ modules }), new WorkerShellBackend()] }),
});
export const shared = joined.then((cluster) => cluster.workspace("user-42"));
export const sharedTools = shared.then((workspace) => aiSdk.createAITools({ workspace }));
export const sharedRun = shared.then(({ runtime }) => runtime.exec("", { encoding: "utf8" }));
