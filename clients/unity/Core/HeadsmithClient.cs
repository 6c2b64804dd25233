using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Headsmith.V1;

namespace Headsmith
{
    /// <summary>
    /// The client of a Headsmith server. Its calls work on the thread pool, are repeated while the server is down or
    /// full, and fail with a <see cref="HeadsmithException"/> or an <see cref="OperationCanceledException"/>.
    /// </summary>
    public sealed class HeadsmithClient : IDisposable
    {
        const string Service = "/headsmith.v1.HeadService/";
        const double FirstBackOffSeconds = 0.2;
        const double LongestBackOffSeconds = 5;
        // With jitter this stays under 2 s, within which a full server keeps a caller's place.
        const double LongestFullBackOffSeconds = 1.3;

        readonly GrpcTransport transport;
        readonly int attempts;
        readonly TimeSpan patience;

        /// <param name="createHandler">Makes an HTTP/2 handler that applies the settings' certificates.</param>
        public HeadsmithClient(ServerSettings server, Func<ServerSettings, HttpMessageHandler> createHandler)
        {
            transport = new GrpcTransport(server, createHandler);
            attempts = server.Attempts;
            patience = server.Deadline;
        }

        public void Dispose() => transport.Dispose();

        public Task<DescribePackResponse> DescribePackAsync(CancellationToken cancellation = default) =>
            UnaryAsync("DescribePack", new DescribePackRequest(), DescribePackResponse.Parser, cancellation);

        /// <summary>The recipe for some controls. What they leave out is kept from the base recipe, or drawn.</summary>
        public async Task<string> ResolveRecipeAsync(
            Controls controls, string baseRecipe = "", CancellationToken cancellation = default)
        {
            var request = new ResolveRecipeRequest { Controls = controls, BaseRecipeJson = baseRecipe };
            var response = await UnaryAsync("ResolveRecipe", request, ResolveRecipeResponse.Parser, cancellation)
                .ConfigureAwait(false);
            return response.RecipeJson;
        }

        /// <summary>The name and the recipe of each member of a crowd.</summary>
        public Task<List<PlanCrowdResponse>> PlanCrowdAsync(
            PlanCrowdRequest request, CancellationToken cancellation = default) =>
            RepeatAsync(() => CollectAsync("PlanCrowd", request, PlanCrowdResponse.Parser, cancellation), cancellation);

        /// <summary>
        /// Puts a head in the folder <paramref name="name"/> of <paramref name="root"/>. The same call again goes on
        /// where an interrupted one stopped, and returns at once where the head is already there.
        /// </summary>
        /// <param name="replace">Whether to replace another head of that name. Other work is never replaced.</param>
        /// <param name="progress">Told the share of the bytes that has arrived, from 0 to 1.</param>
        public Task<HeadFolder> DownloadAsync(
            string recipe, HeadOptions options, string root, string name, bool replace = false,
            IProgress<float> progress = null, CancellationToken cancellation = default) =>
            RepeatAsync(async () =>
            {
                var head = new HeadFolder(root, name);
                var request = new GenerateHeadRequest { RecipeJson = recipe, Options = options, SkipPreviews = true };
                var title = HeadFolder.ReceiptTitle(request);
                try
                {
                    if (!head.Holds(title, replace))
                    {
                        var staging = new Staging(head.StagingPath);
                        await FetchAsync(request, staging, progress, cancellation);
                        head.Commit(staging, title);
                    }
                }
                catch (Exception error) when (error is IOException or UnauthorizedAccessException)
                {
                    throw new HeadsmithException(
                        StatusCode.PermissionDenied, $"cannot write {head.FullPath}: {error.Message}", error);
                }
                return head;
            }, cancellation);

        async Task FetchAsync(
            GenerateHeadRequest request, Staging staging, IProgress<float> progress, CancellationToken cancellation)
        {
            request.HeldFiles.AddRange(staging.Held());
            await transport.CallAsync(Service + "GenerateHead", request, GenerateHeadResponse.Parser, response =>
            {
                if (response.Manifest != null)
                {
                    staging.Begin(response.Manifest);
                }
                else if (response.Chunk != null)
                {
                    staging.Write(response.Chunk);
                    progress?.Report(staging.Progress);
                }
            }, cancellation);
            staging.Verify();
        }

        Task<T> UnaryAsync<T>(string method, IMessage request, MessageParser<T> parser, CancellationToken cancellation)
            where T : class, IMessage<T> =>
            RepeatAsync(async () => (await CollectAsync(method, request, parser, cancellation)).FirstOrDefault()
                ?? throw new HeadsmithException(
                    StatusCode.Internal, $"the server sent no answer to {method}"), cancellation);

        async Task<List<T>> CollectAsync<T>(
            string method, IMessage request, MessageParser<T> parser, CancellationToken cancellation)
            where T : IMessage<T>
        {
            var responses = new List<T>();
            await transport.CallAsync(Service + method, request, parser, responses.Add, cancellation);
            return responses;
        }

        // Task.Run leaves Unity's main thread, so that hashing and writing never stall the editor.
        Task<T> RepeatAsync<T>(Func<Task<T>> call, CancellationToken cancellation) => Task.Run(async () =>
        {
            var jitter = new Random(Guid.NewGuid().GetHashCode());
            var clock = Stopwatch.StartNew();
            var failures = 0;
            for (var attempt = 1; ; attempt++)
            {
                try
                {
                    return await call();
                }
                catch (HeadsmithException error)
                    when (error.IsServerFull ? clock.Elapsed < patience : error.IsTransient && ++failures < attempts)
                {
                    var longest = error.IsServerFull ? LongestFullBackOffSeconds : LongestBackOffSeconds;
                    var seconds = Math.Min(longest, FirstBackOffSeconds * Math.Pow(2, attempt - 1));
                    await Task.Delay(TimeSpan.FromSeconds(seconds * (0.5 + jitter.NextDouble())), cancellation);
                }
            }
        }, cancellation);
    }
}
