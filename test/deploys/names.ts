// CloudFormation can't create a resource under a name that is taken, even by one that it retained.

const NAME_PROPERTIES = {
  'AWS::CloudWatch::Alarm': ['AlarmName'],
  'AWS::DynamoDB::Table': ['TableName'],
  'AWS::Lambda::Function': ['FunctionName'],
  'AWS::Logs::LogGroup': ['LogGroupName'],
  'AWS::Route53::RecordSet': ['Name', 'SetIdentifier'],
  'AWS::S3::Bucket': ['BucketName'],
  'AWS::SecretsManager::Secret': ['Name'],
  'AWS::SNS::Topic': ['TopicName'],
  'AWS::SQS::Queue': ['QueueName'],
  'AWS::SSM::Parameter': ['Name'],
};

/** The names that a stack chooses, as they are written in its template. */
export function namesIn(stack) {
  return Object.entries(stack?.template.Resources ?? {}).flatMap(([id, resource]) => {
    const parts = NAME_PROPERTIES[resource.Type]?.map((key) => resource.Properties?.[key]);
    if (parts?.[0] === undefined) return [];
    const place = resource.Type.includes('Route53') ? 'global' : stack.region;
    const name = JSON.stringify([place, resource.Type, ...parts]).replaceAll('AWS::StackId', stack.name);
    return { id, name, isRetained: resource.DeletionPolicy?.startsWith('Retain') };
  });
}

/** Follows an account through these steps, and gives the names that a step would find taken. */
export function collisions(steps) {
  const taken = new Set();
  const found = [];
  for (const { stack, before } of steps) {
    const [old, next] = [namesIn(before), namesIn(stack)];
    const missingFrom = (list) => (each) =>
      !list.some(({ id, name }) => id === each.id && name === each.name);
    const created = Object.keys(stack.template.Resources).filter((id) => !before?.template.Resources[id]);
    // Creations come first, and deletions only once they have all succeeded.
    for (const { name } of next.filter(missingFrom(old))) {
      const isFresh = created.some((id) => name.includes(`"${id}"`));
      if (taken.has(name) && !isFresh) found.push(name);
      taken.add(name);
    }
    for (const { name, isRetained } of old.filter(missingFrom(next))) if (!isRetained) taken.delete(name);
  }
  return found;
}
