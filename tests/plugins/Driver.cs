// Runs the Unity package's core as its editor layer does, over .NET's own HTTP/2. Arguments and results are NAME=VALUE.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net.Http;
using System.Security.Cryptography.X509Certificates;
using System.Threading;
using System.Threading.Tasks;
using Headsmith;
using Headsmith.V1;

sealed class Driver : IProgress<float>
{
    readonly CancellationTokenSource cancellation = new();
    Dictionary<string, string> given;
    float progress;

    static async Task Main(string[] arguments)
    {
        var driver =
            new Driver { given = arguments.Select(each => each.Split('=', 2)).ToDictionary(pair => pair[0], pair => pair[1]) };
        var (status, error) = (StatusCode.Ok, "");
        try
        {
            await driver.RunAsync();
        }
        catch (HeadsmithException fault)
        {
            (status, error) = (fault.Code, fault.Message);
        }
        catch (OperationCanceledException)
        {
            status = StatusCode.Cancelled;
        }
        Console.WriteLine($"status={(int)status}\nerror={error}\nprogress={driver.progress}");
    }

    public void Report(float share)
    {
        progress = share;
        if (Number("cancel") != 0)
        {
            cancellation.CancelAfter(0);
        }
    }

    string Text(string name) => given.GetValueOrDefault(name, "");

    int Number(string name, int usual = 0) => given.ContainsKey(name) ? int.Parse(given[name]) : usual;

    string Content(string name) => given.ContainsKey(name) ? File.ReadAllText(given[name]) : "";

    async Task RunAsync()
    {
        var server = new ServerSettings
        {
            Address = Text("address"),
            Token = Text("token"),
            AuthorityPem = Content("authority"),
            CertificatePem = Content("certificate"),
            KeyPem = Content("key"),
            Attempts = Number("attempts", 8),
            Deadline = TimeSpan.FromSeconds(Number("deadline", 600)),
        };
        using var client = new HeadsmithClient(server, settings => new Http2Handler(settings));
        var controls = new Controls { Seed = Text("+seed"), Age = Text("+age"), Skin = Text("+skin") };
        if (given.TryGetValue("+details.freckles", out var freckles))
        {
            controls.Details["freckles"] = double.Parse(freckles);
        }
        var options = new HeadOptions
        {
            Engine = Engine.Unity,
            SizePixels = Number("size"),
            Lods = { Enumerable.Range(Number("finest"), Number("coarsest") - Number("finest") + 1) },
            ShareParts = given.ContainsKey("crowd"),
        };

        var cast = new List<PlanCrowdResponse>();
        if (options.ShareParts)
        {
            Console.WriteLine($"pack={(await client.DescribePackAsync()).Digest}");
            cast = await client.PlanCrowdAsync(new PlanCrowdRequest { Count = Number("crowd"), Controls = controls });
        }
        else
        {
            cast.Add(
                new() { Name = Text("name"), RecipeJson = await client.ResolveRecipeAsync(controls, Content("recipe")) });
        }
        foreach (var member in cast)
        {
            var head = await client.DownloadAsync(
                member.RecipeJson, options, Text("root"), member.Name, Number("replace") != 0,
                this, cancellation.Token);
            Array.ForEach(head.Meshes, mesh => Console.WriteLine($"mesh={mesh}"));
            foreach (var material in HeadMaterial.ReadAll(head))
            {
                Console.WriteLine(
                    $"material={material.Name}|{material.BaseColor}|{material.Normal}|"
                    + $"{material.Mask}|{(material.Blended ? 1 : 0)}");
            }
        }
    }
}

/// <summary>
/// Does here what YetAnotherHttpHandler does in Unity: HTTP/2 alone, with the settings' certificates.
/// </summary>
sealed class Http2Handler : DelegatingHandler
{
    public Http2Handler(ServerSettings server)
    {
        var sockets = new SocketsHttpHandler { UseProxy = false };
        if (server.AuthorityPem != "")
        {
            sockets.SslOptions.CertificateChainPolicy = new X509ChainPolicy
            {
                TrustMode = X509ChainTrustMode.CustomRootTrust,
                RevocationMode = X509RevocationMode.NoCheck,
                CustomTrustStore = { X509Certificate2.CreateFromPem(server.AuthorityPem) },
            };
        }
        if (server.CertificatePem != "")
        {
            sockets.SslOptions.ClientCertificates =
                new() { X509Certificate2.CreateFromPem(server.CertificatePem, server.KeyPem) };
        }
        InnerHandler = sockets;
    }

    protected override Task<HttpResponseMessage> SendAsync(HttpRequestMessage request, CancellationToken cancellation)
    {
        request.VersionPolicy = HttpVersionPolicy.RequestVersionExact;
        return base.SendAsync(request, cancellation);
    }
}
